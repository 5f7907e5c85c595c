#include "host/netlink.h"

#include <errno.h>

static int converse(struct mnl_socket *socket, struct nlmsghdr *request, mnl_cb_t take,
                    void *context)
{
    request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
    request->nlmsg_seq = 1;
    if (mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) < 0 ||
        mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
        return errno;

    _Alignas(struct nlmsghdr) char replies[NETLINK_BUFFER_BYTES];
    for (int status = MNL_CB_OK; status > MNL_CB_STOP;) {
        ssize_t length = mnl_socket_recvfrom(socket, replies, sizeof(replies));
        if (length < 0 || (status = mnl_cb_run(replies, (size_t)length, 0, 0, take, context)) < 0)
            return errno;
    }
    return 0;
}

int netlink_ask(int bus, struct nlmsghdr *request, mnl_cb_t take, void *context)
{
    struct mnl_socket *socket = mnl_socket_open(bus);
    if (!socket)
        return errno;
    int failure = converse(socket, request, take, context);
    mnl_socket_close(socket);
    return failure;
}

static const struct nlattr *find_in(const char *start, const char *end, uint16_t type)
{
    for (const struct nlattr *attribute = (const struct nlattr *)start;
         mnl_attr_ok(attribute, (int)(end - (const char *)attribute));
         attribute = mnl_attr_next(attribute))
        if (mnl_attr_get_type(attribute) == type)
            return attribute;
    return NULL;
}

const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t header_bytes,
                                  uint16_t type)
{
    return find_in(mnl_nlmsg_get_payload_offset(message, header_bytes),
                   mnl_nlmsg_get_payload_tail(message), type);
}

const struct nlattr *netlink_find_nested(const struct nlattr *nest, uint16_t type)
{
    if (!nest)
        return NULL;
    const char *start = mnl_attr_get_payload(nest);
    return find_in(start, start + mnl_attr_get_payload_len(nest), type);
}
