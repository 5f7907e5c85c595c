/* The kernel's interfaces, by name and through SIOCETHTOOL. The machine's own are never seen. */
#include "fake.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

unsigned int if_nametoindex(const char *ifname)
{
    const struct fake_port *port = fake_port_named(ifname);
    if (!port)
        errno = ENODEV;
    return port ? (unsigned)port->is.ifindex : 0;
}

char *if_indextoname(unsigned int ifindex, char ifname[IF_NAMESIZE])
{
    FOR_EACH(port, fake) {
        if (port->is.ifindex == ifindex) {
            snprintf(ifname, IF_NAMESIZE, "%.*s", IF_NAMESIZE - 1, port->is.interface);
            return ifname;
        }
    }
    errno = ENXIO;
    return NULL;
}

/* As in the kernel, the caller's own length is not looked at. */
static int answer_counters(struct fake_port *port, uint32_t command, void *data)
{
    struct fake_counter listed[FAKE_MOST_COUNTERS];
    uint32_t count = (uint32_t)fake_counters_list(port, listed);
    if (command == ETHTOOL_GSSET_INFO) {
        struct ethtool_sset_info *info = data;
        info->sset_mask &= 1 << ETH_SS_STATS;
        if (info->sset_mask)
            memcpy(info + 1, &count, sizeof(count));
    } else if (command == ETHTOOL_GSTRINGS) {
        struct ethtool_gstrings *names = data;
        if (names->string_set != ETH_SS_STATS)
            return -EOPNOTSUPP;
        names->len = count;
        for (size_t i = 0; i < count; i++)
            memcpy(names->data + i * ETH_GSTRING_LEN, listed[i].name, ETH_GSTRING_LEN);
    } else {
        struct ethtool_stats *stats = data;
        stats->n_stats = count;
        for (size_t i = 0; i < count; i++)
            stats->data[i] = listed[i].value;
    }
    return 0;
}

static int set_pause(struct fake_port *port, const struct ethtool_pauseparam *pause)
{
    if (!port->is.net_admin)
        return -EPERM;
    if (pause->autoneg)
        return -EINVAL;
    port->is.global_pause = (pause->rx_pause ? 1 : 0) + (pause->tx_pause ? 2 : 0);
    return 0;
}

static int answer(struct fake_port *port, void *data)
{
    uint32_t command = *(uint32_t *)data;
    switch (command) {
    case ETHTOOL_GSSET_INFO:
    case ETHTOOL_GSTRINGS:
    case ETHTOOL_GSTATS:
        return answer_counters(port, command, data);
    case ETHTOOL_GPAUSEPARAM:
        *(struct ethtool_pauseparam *)data = (struct ethtool_pauseparam){
            command, 0, port->is.global_pause & 1, port->is.global_pause >> 1 & 1};
        return 0;
    case ETHTOOL_SPAUSEPARAM:
        return set_pause(port, data);
    default:
        return -EOPNOTSUPP;
    }
}

/* Every other request of the sockets' family is refused, since it could name a real interface. */
int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    struct ifreq *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != SOCK_IOC_TYPE)
        return (int)syscall(SYS_ioctl, fd, request, argument);

    pthread_mutex_lock(&fake.lock);
    bool is_known = request == SIOCETHTOOL || request == SIOCGIFFLAGS;
    struct fake_port *port = is_known ? fake_port_named(argument->ifr_name) : NULL;
    int status = !port ? -ENODEV : request == SIOCETHTOOL ? answer(port, argument->ifr_data) : 0;
    if (port && request == SIOCGIFFLAGS)
        argument->ifr_flags = fake_has_link(port, fake_now_ns()) ? IFF_UP | IFF_RUNNING : IFF_UP;
    pthread_mutex_unlock(&fake.lock);
    if (status != 0)
        errno = -status;
    return status == 0 ? 0 : -1;
}
