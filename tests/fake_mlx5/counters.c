/* The kernel driver's counters, under its names. */
#include "fake.h"

#include <stdlib.h>
#include <string.h>

/* Counters run from boot, so none starts at zero. */
#define VALUE_AT_START 1000003

static const char *const OF_PORT[] = {
    "rx_out_of_buffer",
    "rx_steer_missed_packets",
    "rx_oversize_pkts_buffer",
    "rx_vport_rdma_unicast_packets",
    "tx_packets_phy",
    "rx_packets_phy",
    "rx_crc_errors_phy",
    "rx_oversize_pkts_phy",
    "rx_symbol_err_phy",
    "tx_mac_control_phy",
    "rx_mac_control_phy",
    "rx_pause_ctrl_phy",
    "tx_pause_ctrl_phy",
    "rx_discards_phy",
    "tx_discards_phy",
    "link_down_events_phy",
    "rx_pcs_symbol_err_phy",
    "rx_corrected_bits_phy",
    "outbound_pci_buffer_overflow",
};
static const char *const OF_PRIORITY[] = {"rx_prio%u_packets", "rx_prio%u_discards",
                                          "tx_prio%u_packets"};
static const char *const OF_PFC[] = {"rx_prio%u_pause", "rx_prio%u_pause_duration",
                                     "tx_prio%u_pause", "tx_prio%u_pause_duration",
                                     "rx_prio%u_pause_transition"};
static const char *const OF_HOST_BUFFER[] = {"rx_prio%u_buf_discard", "rx_prio%u_cong_discard",
                                             "rx_prio%u_marked"};

static void add(struct fake_port *port, const char *const *names, size_t count, unsigned priority)
{
    for (size_t i = 0; i < count; i++) {
        struct fake_counter *counter = &port->counters[port->counter_count++];
        snprintf(counter->name, sizeof(counter->name), names[i], priority);
        counter->value = VALUE_AT_START * port->counter_count;
        counter->needs_pfc_on = names == OF_PFC ? (int)priority : -1;
    }
}

/* Those that depend on PFC are not last, so that a new mask moves others. */
void fake_counters_init(struct fake_port *port)
{
    add(port, OF_PORT, RTE_DIM(OF_PORT), 0);
    for (unsigned priority = 0; priority < FAKE_PRIORITIES; priority++)
        add(port, OF_PRIORITY, RTE_DIM(OF_PRIORITY), priority);
    for (unsigned priority = 0; priority < FAKE_PRIORITIES; priority++)
        add(port, OF_PFC, RTE_DIM(OF_PFC), priority);
    for (unsigned priority = 0; priority < FAKE_PRIORITIES; priority++)
        add(port, OF_HOST_BUFFER, RTE_DIM(OF_HOST_BUFFER), priority);
}

static size_t place_of(const struct fake_port *port, const char *name, unsigned priority)
{
    char full[sizeof(port->counters[0].name)];
    snprintf(full, sizeof(full), name, priority);
    for (size_t i = 0; i < port->counter_count; i++)
        if (strcmp(port->counters[i].name, full) == 0)
            return i;
    fprintf(stderr, "fake mlx5: no counter is named %s\n", full);
    abort();
}

uint64_t *fake_counter(struct fake_port *port, const char *name, unsigned priority)
{
    return &port->counters[place_of(port, name, priority)].value;
}

static bool is_listed(const struct fake_port *port, const struct fake_counter *counter,
                      int64_t now_ns)
{
    char word[sizeof(counter->name) + 2];
    snprintf(word, sizeof(word), ",%s,", counter->name);
    return !strstr(port->is.unlisted, word) &&
           (counter->needs_pfc_on < 0 || fake_pfc_mask(port, now_ns) >> counter->needs_pfc_on & 1);
}

size_t fake_counters_list(struct fake_port *port, struct fake_counter *listed)
{
    int64_t now_ns = fake_now_ns();
    fake_advance(now_ns);
    memcpy(listed, port->counters, sizeof(port->counters));
    for (unsigned priority = 0; priority < FAKE_PRIORITIES; priority++) {
        const struct fake_pause *pause = &port->pauses[priority];
        int64_t paused_ns = pause->asked_ns - RTE_MAX(pause->until_ns - now_ns, 0);
        listed[place_of(port, "rx_prio%u_pause_duration", priority)].value +=
            (uint64_t)RTE_MAX(paused_ns / 1000, 0);
    }
    listed[place_of(port, "link_down_events_phy", 0)].value +=
        now_ns >= fake_moment_ns(port->is.link_down_at_ns);

    size_t count = 0;
    for (size_t i = 0; i < port->counter_count; i++)
        if (is_listed(port, &listed[i], now_ns))
            listed[count++] = listed[i];
    return count;
}
