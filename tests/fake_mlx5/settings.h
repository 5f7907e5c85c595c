/* What a test may say of a port. tests/fake_host.py has the defaults. */
#pragma once

#include <stdint.h>

#define FAKE_TEXT_BYTES 256

#define FAKE_TEXTS(X)                                                                              \
    X(address)                                                                                     \
    X(interface)                                                                                   \
    X(clock_reads)  /* `stamps`, `raw` ticks even in real-time mode, or `nothing` */               \
    X(drop_counter) /* which counts `drop_every`; none does if the switch drops them */            \
    X(unlisted)     /* counters that the firmware lacks, with a comma on both sides of each */

/* A time that ends in _at_ns counts from the load's first frame, and 0 means never. */
#define FAKE_NUMBERS(X)                                                                            \
    X(device_id)                                                                                   \
    X(ifindex)                                                                                     \
    X(numa_node)                                                                                   \
    X(mtu)                                                                                         \
    X(peer) /* the port at the cable's other end, or -1 */                                         \
    X(speed_mbps)                                                                                  \
    X(latency_ns) /* from a frame's first bit leaving the peer to its stamp here */                \
    X(training_ns)                                                                                 \
    X(link_down_at_ns)                                                                             \
    X(link_up_at_ns)                                                                               \
    X(stops_sending_at_ns)                                                                         \
    X(clock_khz)                                                                                   \
    X(clock_offset_ticks)                                                                          \
    X(clock_drift_ppb)                                                                             \
    X(clock_read_ns)                                                                               \
    X(clock_latch_percent) /* how far into a reading the card looks at its clock */                \
    X(clock_fails_at_ns)                                                                           \
    X(clock_step_at_ns)                                                                            \
    X(clock_step_ticks)                                                                            \
    X(real_time)     /* REAL_TIME_CLOCK_ENABLE */                                                  \
    X(packet_pacing) /* the firmware has all that tx_pp needs */                                   \
    X(fails_to_pace) /* and yet the clock queue cannot be made */                                  \
    X(fails_to_start)                                                                              \
    X(roce_engine)                                                                                 \
    X(has_devlink)                                                                                 \
    X(has_dcb)                                                                                     \
    X(net_admin)                                                                                   \
    X(trust_dscp) /* at first, with priority = DSCP / 8 */                                         \
    X(pfc)                                                                                         \
    X(cable_m)                                                                                     \
    X(global_pause) /* 1 to obey it, plus 2 to send it */                                          \
    X(follows_dcbx) /* the switch's PFC mask wins over the host's */                               \
    X(dcbx_at_ns)                                                                                  \
    X(dcbx_pfc)                                                                                    \
    X(hears_nothing) /* as on a link that only it sends on */                                      \
    X(drop_every)    /* of the load's frames that come here */                                     \
    X(mark_every)                                                                                  \
    X(marks_itself)                                                                                \
    X(logs_frames) /* that come here */

struct fake_settings {
#define TEXT(name) char name[FAKE_TEXT_BYTES];
#define NUMBER(name) int64_t name;
    FAKE_TEXTS(TEXT)
    FAKE_NUMBERS(NUMBER)
#undef TEXT
#undef NUMBER
};
