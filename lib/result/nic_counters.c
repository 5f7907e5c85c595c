#include "result/nic_counters.h"

#include "base/text.h"

struct formatted nic_counter_name(unsigned counter)
{
    static const char *const by_priority[][2] = {
        {"rx", "pause"},   {"rx", "pause_duration"}, {"rx", "pause_transition"},
        {"rx", "packets"}, {"tx", "packets"},        {"tx", "pause"},
        {"rx", "marked"},  {"rx", "buf_discard"},    {"rx", "cong_discard"},
    };
    static const char *const by_port[NIC_COUNTER_COUNT - NIC_RX_PACKETS] = {
        "rx_packets_phy",
        "tx_packets_phy",
        "rx_out_of_buffer",
        "rx_discards_phy",
        "outbound_pci_buffer_overflow",
        "rx_oversize_pkts_buffer",
        "tx_discards_phy",
        "rx_crc_errors_phy",
        "rx_symbol_err_phy",
        "rx_pcs_symbol_err_phy",
        "rx_corrected_bits_phy",
        "link_down_events_phy",
        "rx_pause_ctrl_phy",
        "tx_pause_ctrl_phy",
        "tx_mac_control_phy",
    };
    struct formatted name = {""};
    if (counter >= NIC_RX_PACKETS) {
        text_copy(name.text, sizeof(name.text), by_port[counter - NIC_RX_PACKETS]);
    } else {
        const char *const *parts = by_priority[counter / PRIORITY_COUNT];
        text_append(name.text, sizeof(name.text), "%s_prio%u_%s", parts[0],
                    counter % PRIORITY_COUNT, parts[1]);
    }
    return name;
}

struct nic_counters nic_counters_unmeasured(void)
{
    struct nic_counters counters;
    for (size_t i = 0; i < NIC_COUNTER_COUNT; i++)
        counters.value[i] = UNMEASURED;
    return counters;
}

/* A counter that fell was reset in between, so its change is not known. */
struct nic_counters nic_counters_since(const struct nic_counters *before,
                                       const struct nic_counters *after)
{
    struct nic_counters change = nic_counters_unmeasured();
    for (size_t i = 0; i < NIC_COUNTER_COUNT; i++)
        if (before->value[i] != UNMEASURED && after->value[i] >= before->value[i])
            change.value[i] = after->value[i] - before->value[i];
    return change;
}

/* Some of these may count the same frame, which errs on the side of the switch. */
int64_t nic_receive_drops(const struct nic_counters *counters)
{
    const int64_t *value = counters->value;
    if (value[NIC_RX_OUT_OF_BUFFER] == UNMEASURED || value[NIC_RX_DISCARDS] == UNMEASURED)
        return UNMEASURED;
    int64_t sum = 0;
    for (unsigned counter = NIC_RX_OUT_OF_BUFFER; counter <= NIC_RX_OVERSIZE; counter++)
        sum += max_i64(0, value[counter]);
    for (unsigned counter = NIC_RX_HOST_BUFFER_DISCARDS; counter < NIC_RX_PACKETS; counter++)
        sum += max_i64(0, value[counter]);
    return sum;
}
