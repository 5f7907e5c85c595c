#include "host/ethtool.h"

#include "base/text.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The kernel writes as many as it has by then, whatever room we say there is. */
#define SPARE_COUNTERS 4096

static bool ask(int socket, const struct ethtool_reader *reader, void *command)
{
    struct ifreq request = {.ifr_data = command};
    text_copy(request.ifr_name, sizeof(request.ifr_name), reader->interface);
    return ioctl(socket, SIOCETHTOOL, &request) == 0;
}

static uint32_t count_listed(int socket, const struct ethtool_reader *reader)
{
    union {
        struct ethtool_sset_info info;
        uint32_t words[sizeof(struct ethtool_sset_info) / 4 + 1];
    } sets = {.info = {.cmd = ETHTOOL_GSSET_INFO, .sset_mask = 1 << ETH_SS_STATS}};
    return ask(socket, reader, &sets) && sets.info.sset_mask ? sets.words[COUNT_OF(sets.words) - 1]
                                                             : 0;
}

static bool find_places(int socket, struct ethtool_reader *reader, uint32_t count)
{
    struct ethtool_gstrings *names =
        calloc(1, sizeof(*names) + (size_t)(count + SPARE_COUNTERS) * ETH_GSTRING_LEN);
    if (!names)
        return false;
    *names = (struct ethtool_gstrings){ETHTOOL_GSTRINGS, ETH_SS_STATS, count};
    bool is_read = ask(socket, reader, names) && names->len == count;
    for (unsigned counter = 0; is_read && counter < NIC_COUNTER_COUNT; counter++) {
        struct formatted name = nic_counter_name(counter);
        reader->place_of[counter] = UNMEASURED;
        for (size_t place = 0; place < count; place++)
            if (strncmp((char *)names->data + place * ETH_GSTRING_LEN, name.text,
                        ETH_GSTRING_LEN) == 0)
                reader->place_of[counter] = (int64_t)place;
    }
    free(names);
    reader->listed_count = is_read ? count : 0;
    return is_read;
}

static void read_values(int socket, const struct ethtool_reader *reader,
                        struct nic_counters *counters)
{
    uint32_t count = reader->listed_count;
    struct ethtool_stats *stats =
        calloc(1, sizeof(*stats) + (count + SPARE_COUNTERS) * sizeof(uint64_t));
    if (!stats)
        return;
    *stats = (struct ethtool_stats){ETHTOOL_GSTATS, count};
    if (ask(socket, reader, stats) && stats->n_stats == count)
        for (size_t counter = 0; counter < NIC_COUNTER_COUNT; counter++)
            if (reader->place_of[counter] != UNMEASURED)
                counters->value[counter] =
                    (int64_t)(stats->data[reader->place_of[counter]] & INT64_MAX);
    free(stats);
}

/* mlx5 lists a priority's pause counters only while PFC is on for it, so the places can move. */
struct nic_counters ethtool_read(struct ethtool_reader *reader)
{
    struct nic_counters counters = nic_counters_unmeasured();
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return counters;
    uint32_t count = count_listed(descriptor, reader);
    if (count > 0 && (count == reader->listed_count || find_places(descriptor, reader, count)))
        read_values(descriptor, reader, &counters);
    close(descriptor);
    return counters;
}
