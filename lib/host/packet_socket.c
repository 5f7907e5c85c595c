#include "host/packet_socket.h"

#include <dirent.h>
#include <linux/if_packet.h>
#include <stdlib.h>
#include <sys/socket.h>

static int64_t take_drops(int descriptor, unsigned interface_index)
{
    struct sockaddr_ll address = {0};
    struct tpacket_stats stats;
    if (getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) != 0 ||
        address.sll_family != AF_PACKET || address.sll_ifindex != (int)interface_index ||
        getsockopt(descriptor, SOL_PACKET, PACKET_STATISTICS, &stats, &(socklen_t){sizeof(stats)}))
        return UNMEASURED;
    return stats.tp_drops;
}

int64_t packet_socket_take_drops(unsigned interface_index)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return UNMEASURED;
    int64_t total = UNMEASURED;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        if (entry->d_name[0] == '.')
            continue;
        int64_t drops = take_drops((int)strtol(entry->d_name, NULL, 10), interface_index);
        if (drops != UNMEASURED)
            total = max_i64(total, 0) + drops;
    }
    closedir(descriptors);
    return total;
}
