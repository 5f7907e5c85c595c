#include "host/ethtool.h"

#include "host/interface.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

/* The kernel writes as many as it has by then, whatever room we say there is. */
#define SPARE_COUNTERS 4096

static bool ask(const char *interface, void *command)
{
    return interface_ask(interface, SIOCETHTOOL, &(struct ifreq){.ifr_data = command});
}

static uint32_t count_listed(const struct ethtool_reader *reader)
{
    union {
        struct ethtool_sset_info info;
        uint32_t words[sizeof(struct ethtool_sset_info) / 4 + 1];
    } sets = {.info = {.cmd = ETHTOOL_GSSET_INFO, .sset_mask = 1 << ETH_SS_STATS}};
    return ask(reader->interface, &sets) && sets.info.sset_mask
               ? sets.words[COUNT_OF(sets.words) - 1]
               : 0;
}

static bool is_named_at(const struct ethtool_gstrings *names, int64_t place, const char *name)
{
    return strncmp((const char *)names->data + place * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0;
}

static bool places_hold(const struct ethtool_reader *reader, const struct ethtool_gstrings *names)
{
    if (names->len != reader->listed_count)
        return false;
    for (unsigned counter = 0; counter < NIC_COUNTER_COUNT; counter++)
        if (reader->place_of[counter] != UNMEASURED &&
            !is_named_at(names, reader->place_of[counter], nic_counter_name(counter).text))
            return false;
    return true;
}

static void find_places(struct ethtool_reader *reader, const struct ethtool_gstrings *names)
{
    reader->listed_count = names->len;
    for (unsigned counter = 0; counter < NIC_COUNTER_COUNT; counter++) {
        struct formatted name = nic_counter_name(counter);
        reader->place_of[counter] = UNMEASURED;
        for (int64_t place = 0; place < names->len; place++)
            if (is_named_at(names, place, name.text))
                reader->place_of[counter] = place;
    }
}

/* mlx5 lists a priority's pause counters only while PFC is on for it, which DCBX can change. */
static bool follow_names(struct ethtool_reader *reader, uint32_t count)
{
    struct ethtool_gstrings *names =
        calloc(1, sizeof(*names) + (size_t)(count + SPARE_COUNTERS) * ETH_GSTRING_LEN);
    if (!names)
        return false;
    *names = (struct ethtool_gstrings){ETHTOOL_GSTRINGS, ETH_SS_STATS, count};
    bool is_read = ask(reader->interface, names) && names->len == count;
    if (is_read && !places_hold(reader, names))
        find_places(reader, names);
    free(names);
    return is_read;
}

static void read_values(const struct ethtool_reader *reader, struct nic_counters *counters)
{
    uint32_t count = reader->listed_count;
    struct ethtool_stats *stats =
        calloc(1, sizeof(*stats) + (count + SPARE_COUNTERS) * sizeof(uint64_t));
    if (!stats)
        return;
    *stats = (struct ethtool_stats){ETHTOOL_GSTATS, count};
    if (ask(reader->interface, stats) && stats->n_stats == count)
        for (size_t counter = 0; counter < NIC_COUNTER_COUNT; counter++)
            if (reader->place_of[counter] != UNMEASURED)
                counters->value[counter] =
                    (int64_t)(stats->data[reader->place_of[counter]] & INT64_MAX);
    free(stats);
}

struct nic_counters ethtool_read(struct ethtool_reader *reader)
{
    struct nic_counters counters = nic_counters_unmeasured();
    uint32_t count = count_listed(reader);
    if (count > 0 && follow_names(reader, count))
        read_values(reader, &counters);
    return counters;
}

bool ethtool_read_pause(const char *interface, struct global_pause *pause)
{
    struct ethtool_pauseparam settings = {.cmd = ETHTOOL_GPAUSEPARAM};
    bool is_read = ask(interface, &settings);
    *pause = (struct global_pause){settings.rx_pause, settings.tx_pause};
    return is_read;
}

bool ethtool_write_pause(const char *interface, struct global_pause pause)
{
    return ask(interface, &(struct ethtool_pauseparam){.cmd = ETHTOOL_SPAUSEPARAM,
                                                       .rx_pause = pause.is_obeyed,
                                                       .tx_pause = pause.is_sent});
}
