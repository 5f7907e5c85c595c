/* libmnl's sockets, with no kernel behind them. A request gets its reply and then its status. */
#include "fake.h"

#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE_BYTES 4096

struct mnl_socket {
    int bus;
    _Alignas(struct nlmsghdr) char waiting[2][MESSAGE_BYTES];
    size_t count, next;
};

struct mnl_socket *mnl_socket_open(int bus)
{
    struct mnl_socket *nl = calloc(1, sizeof(*nl));
    if (nl)
        nl->bus = bus;
    return nl;
}

int mnl_socket_bind(struct mnl_socket *nl, unsigned int groups, pid_t pid)
{
    (void)nl;
    (void)groups;
    (void)pid;
    return 0;
}

int mnl_socket_close(struct mnl_socket *nl)
{
    free(nl);
    return 0;
}

static struct nlmsghdr *add_message(struct mnl_socket *nl, const struct nlmsghdr *request,
                                    uint16_t type)
{
    struct nlmsghdr *message = mnl_nlmsg_put_header(nl->waiting[nl->count++]);
    message->nlmsg_type = type;
    message->nlmsg_seq = request->nlmsg_seq;
    return message;
}

static int answer(int bus, const struct nlmsghdr *request, struct nlmsghdr *reply)
{
    if (bus == NETLINK_GENERIC)
        return fake_answer_generic(request, reply);
    bool is_dcb = request->nlmsg_type == RTM_GETDCB || request->nlmsg_type == RTM_SETDCB;
    return bus == NETLINK_ROUTE && is_dcb ? fake_answer_dcb(request, reply) : -EOPNOTSUPP;
}

ssize_t mnl_socket_sendto(const struct mnl_socket *nl, const void *req, size_t siz)
{
    struct mnl_socket *socket = (struct mnl_socket *)nl;
    const struct nlmsghdr *request = req;
    socket->count = socket->next = 0;
    if (!(request->nlmsg_flags & NLM_F_REQUEST))
        return (ssize_t)siz;
    pthread_mutex_lock(&fake.lock);
    int status = answer(socket->bus, request, add_message(socket, request, request->nlmsg_type));
    pthread_mutex_unlock(&fake.lock);
    if (status != 0)
        socket->count = 0;
    if (status != 0 || request->nlmsg_flags & NLM_F_ACK) {
        struct nlmsghdr *message = add_message(socket, request, NLMSG_ERROR);
        *(struct nlmsgerr *)mnl_nlmsg_put_extra_header(message, sizeof(struct nlmsgerr)) =
            (struct nlmsgerr){status, *request};
    }
    return (ssize_t)siz;
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *nl, void *buf, size_t siz)
{
    struct mnl_socket *socket = (struct mnl_socket *)nl;
    if (socket->next == socket->count) {
        fake_log(NULL, "misuse", "\"what\": \"a netlink read that would wait for ever\"");
        errno = EAGAIN;
        return -1;
    }
    const struct nlmsghdr *message = (struct nlmsghdr *)socket->waiting[socket->next++];
    if (message->nlmsg_len > siz) {
        errno = ENOSPC;
        return -1;
    }
    memcpy(buf, message, message->nlmsg_len);
    return message->nlmsg_len;
}

const struct nlattr *fake_attribute(const struct nlmsghdr *message, size_t header_bytes,
                                    uint16_t type)
{
    const struct nlattr *attribute;
    mnl_attr_for_each(attribute, message, header_bytes)
    {
        if (mnl_attr_get_type(attribute) == type)
            return attribute;
    }
    return NULL;
}
