#include "host/packet_socket.h"

#include <dirent.h>
#include <errno.h>
#include <ifaddrs.h>
#include <linux/if_link.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* A cable does not push back, so neither should frames that wait in a Linux switch's queue. */
#define SEND_BUFFER_BYTES (256 << 20)

static bool is_bound_to(int descriptor, unsigned interface_index)
{
    struct sockaddr_ll address = {0};
    return getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) ==
               0 &&
           address.sll_family == AF_PACKET && address.sll_ifindex == (int)interface_index;
}

static void find_sockets(struct packet_sockets *sockets)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && sockets->count < MOST_PACKET_SOCKETS &&
            is_bound_to(descriptor, sockets->interface_index))
            sockets->descriptors[sockets->count++] = descriptor;
    }
    closedir(descriptors);
}

static bool check_interface(const struct packet_sockets *sockets, uint32_t longest_ip_bytes,
                            struct error *error)
{
    struct ifreq mtu = {0}, flags = {0};
    if (sockets->count == 0 || !if_indextoname(sockets->interface_index, mtu.ifr_name) ||
        !if_indextoname(sockets->interface_index, flags.ifr_name) ||
        ioctl(sockets->descriptors[0], SIOCGIFMTU, &mtu) != 0 ||
        ioctl(sockets->descriptors[0], SIOCGIFFLAGS, &flags) != 0)
        return error_set(error, "has a packet socket that cannot be found in /proc/self/fd");
    if (!(flags.ifr_flags & IFF_UP))
        return error_set(error, "is down: run `ip link set %s up`", flags.ifr_name);
    if ((uint32_t)mtu.ifr_mtu < longest_ip_bytes)
        return error_set(error,
                         "has an MTU of %d, and the frames need %u: run `ip link set %s mtu "
                         "9000`, or give the flows a smaller `mtu`",
                         mtu.ifr_mtu, longest_ip_bytes, mtu.ifr_name);
    return true;
}

bool packet_sockets_adopt(struct packet_sockets *sockets, unsigned interface_index,
                          uint32_t longest_ip_bytes, struct error *error)
{
    *sockets = (struct packet_sockets){.interface_index = interface_index};
    find_sockets(sockets);
    if (!check_interface(sockets, longest_ip_bytes, error))
        return false;

    /* Unlike the interface's flag, this ends with the process, however that ends. */
    struct packet_mreq promiscuous = {.mr_ifindex = (int)interface_index,
                                      .mr_type = PACKET_MR_PROMISC};
    if (setsockopt(sockets->descriptors[0], SOL_PACKET, PACKET_ADD_MEMBERSHIP, &promiscuous,
                   sizeof(promiscuous)) != 0)
        return error_set(error, "could not enter promiscuous mode: %s", strerror(errno));

    /* Without the right to force it, the sender is held back sooner, which loses nothing. */
    for (size_t i = 0; i < sockets->count; i++)
        setsockopt(sockets->descriptors[i], SOL_SOCKET, SO_SNDBUFFORCE, &(int){SEND_BUFFER_BYTES},
                   sizeof(int));
    packet_sockets_count(sockets);
    sockets->transmitted = 0;
    return true;
}

bool packet_sockets_have_link(const struct packet_sockets *sockets)
{
    struct ifreq request = {0};
    return if_indextoname(sockets->interface_index, request.ifr_name) &&
           ioctl(sockets->descriptors[0], SIOCGIFFLAGS, &request) == 0 &&
           request.ifr_flags & IFF_RUNNING;
}

void packet_sockets_push(const struct packet_sockets *sockets)
{
    for (size_t i = 0; i < sockets->count; i++)
        send(sockets->descriptors[i], NULL, 0, MSG_DONTWAIT);
}

static bool count_transmitted(struct packet_sockets *sockets)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return false;
    bool is_found = false;
    for (const struct ifaddrs *one = all; one && !is_found; one = one->ifa_next) {
        const struct sockaddr_ll *link = (const struct sockaddr_ll *)one->ifa_addr;
        is_found = link && link->sll_family == AF_PACKET && one->ifa_data &&
                   link->sll_ifindex == (int)sockets->interface_index;
        if (is_found) {
            uint32_t reading = ((const struct rtnl_link_stats *)one->ifa_data)->tx_packets;
            sockets->transmitted += reading - sockets->last_transmit_reading;
            sockets->last_transmit_reading = reading;
        }
    }
    freeifaddrs(all);
    return is_found;
}

bool packet_sockets_count(struct packet_sockets *sockets)
{
    for (size_t i = 0; i < sockets->count; i++) {
        struct tpacket_stats stats; /* reading them clears them */
        if (getsockopt(sockets->descriptors[i], SOL_PACKET, PACKET_STATISTICS, &stats,
                       &(socklen_t){sizeof(stats)}) != 0)
            return false;
        sockets->receive_drops += stats.tp_drops;
    }
    return count_transmitted(sockets);
}
