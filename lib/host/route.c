#include "host/route.h"

#include "host/netlink.h"

#include <limits.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

#define MOST_UPPER_LEVELS 8
#define MOST_ATTRIBUTES 256

/* Each format reads a line's interface, and the length or mask of its destination's prefix. */
static bool table_has_default(const struct host *host, const char *table, const char *interface)
{
    char path[PATH_MAX], line[512];
    snprintf(path, sizeof(path), "%s/proc/net/%s", host->root, table);
    FILE *file = fopen(path, "r");
    bool is_found = false;
    while (file && !is_found && fgets(line, sizeof(line), file)) {
        char name[32], prefix[32];
        int fields = strcmp(table, "route") == 0
                         ? sscanf(line, "%31s %*s %*s %*s %*s %*s %*s %31s", name, prefix)
                         : sscanf(line, "%*s %31s %*s %*s %*s %*s %*s %*s %*s %31s", prefix, name);
        is_found =
            fields == 2 && strcmp(name, interface) == 0 && prefix[strspn(prefix, "0")] == '\0';
    }
    if (file)
        fclose(file);
    return is_found;
}

struct search {
    unsigned interface_index;
    bool is_found;
};

static int take_route(const struct nlmsghdr *reply, void *context)
{
    struct search *search = context;
    if (((const struct rtmsg *)mnl_nlmsg_get_payload(reply))->rtm_dst_len > 0)
        return MNL_CB_OK;
    const struct nlattr *only = netlink_find(reply, sizeof(struct rtmsg), RTA_OIF);
    const struct nlattr *hops = netlink_find(reply, sizeof(struct rtmsg), RTA_MULTIPATH);
    search->is_found |= only && mnl_attr_get_u32(only) == search->interface_index;
    int left = hops ? mnl_attr_get_payload_len(hops) : 0;
    for (const struct rtnexthop *hop = hops ? mnl_attr_get_payload(hops) : NULL;
         left > 0 && RTNH_OK(hop, left); left -= RTNH_ALIGN(hop->rtnh_len), hop = RTNH_NEXT(hop))
        search->is_found |= (unsigned)hop->rtnh_ifindex == search->interface_index;
    return MNL_CB_OK;
}

/* The running kernel has every table and every hop, which a copy of /proc does not. */
static bool kernel_has_default(const char *interface)
{
    _Alignas(struct nlmsghdr) char buffer[256] = {0};
    struct search search = {if_nametoindex(interface), false};
    struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
    request->nlmsg_type = RTM_GETROUTE;
    request->nlmsg_flags = NLM_F_DUMP;
    mnl_nlmsg_put_extra_header(request, sizeof(struct rtmsg));
    netlink_ask(NETLINK_ROUTE, request, take_route, &search);
    return search.is_found;
}

static bool has_default(const struct host *host, const char *interface, int level)
{
    if (host->root[0] ? table_has_default(host, "route", interface) ||
                            table_has_default(host, "ipv6_route", interface)
                      : kernel_has_default(interface))
        return true;
    char names[MOST_ATTRIBUTES][SYSFS_NAME_BYTES];
    size_t count = sysfs_list(host, names, MOST_ATTRIBUTES, "/sys/class/net/%s", interface);
    for (size_t i = 0; level < MOST_UPPER_LEVELS && i < count; i++)
        if (strncmp(names[i], "upper_", 6) == 0 && has_default(host, names[i] + 6, level + 1))
            return true;
    return false;
}

bool interface_has_default_route(const struct host *host, const char *interface)
{
    return has_default(host, interface, 0);
}

bool interface_forwards(const struct host *host, const char *interface)
{
    return sysfs_number(host, "/proc/sys/net/ipv4/conf/%s/forwarding", interface) > 0 ||
           (sysfs_number(host, "/proc/sys/net/ipv6/conf/all/forwarding") > 0 &&
            sysfs_number(host, "/proc/sys/net/ipv6/conf/%s/disable_ipv6", interface) == 0);
}
