/* A device's own clock, as the host sees it. Every card's is unrelated to every other's. */
#include "dataplane/ethdev_port.h"

#include <rte_ethdev.h>

#define CLOCK_TRIES 4
#define CLOCK_MAP_LIFE_NS (10 * NS_PER_MS)

/* Several seconds at any card's tick rate, and far less than two scales of time differ by. */
#define STAMP_TOLERANCE_TICKS (INT64_C(1) << 35)

/* In nanoseconds since 1970 this is 2006. No counter that starts at power-on gets so far. */
#define LEAST_REAL_TIME_TICKS (UINT64_C(1) << 60)

/* The card is read at some moment between two host times. The closest pair gives the error. */
static struct clock_reading read_card(const struct ethdev *device)
{
    struct clock_reading best = {.error_ns = UNMEASURED};
    for (int i = 0; i < CLOCK_TRIES; i++) {
        uint64_t ticks;
        int64_t before_ns = host_clock_now_ordered_ns(device->clock) - device->clock_step_ns;
        if (rte_eth_read_clock(device->id, &ticks) != 0)
            continue;
        int64_t error_ns = (host_clock_now_ordered_ns(device->clock) - before_ns) / 2 + 1;
        if (best.error_ns == UNMEASURED || error_ns < best.error_ns)
            best = (struct clock_reading){before_ns + error_ns, ticks, error_ns};
    }
    return best;
}

struct clock_reading ethdev_read_clock(struct port *port)
{
    const struct ethdev *device = ((struct ethdev_view *)port)->device;
    if (device->receive_stamp.flag)
        return read_card(device);
    int64_t now_ns = host_clock_now_ns(device->clock);
    return (struct clock_reading){now_ns, (uint64_t)now_ns, 0};
}

/* Under tx_pp the driver takes every reading for real time, and so garbles a free-running one. */
bool ethdev_test_clock(struct ethdev *device, struct error *error)
{
    struct clock_reading now = ethdev_read_clock(&device->control.port);
    if (now.error_ns == UNMEASURED)
        device->receive_stamp = device->send_stamp = (struct stamp_field){0};
    device->doubts_stamps &= device->receive_stamp.flag != 0;
    return !device->clock_step_ns || !device->send_stamp.flag ||
           now.ticks >= LEAST_REAL_TIME_TICKS ||
           error_set(error,
                     "has `tx_pp`, which needs the card's clock in real-time mode: set "
                     "REAL_TIME_CLOCK_ENABLE=1 with mlxconfig and reboot, or take `tx_pp` out");
}

/* An mlx5 in real-time mode may stamp in nanoseconds since 1970, and yet be read in raw ticks. */
void ethdev_check_stamp(struct ethdev *device, uint64_t ticks)
{
    struct clock_reading now = read_card(device);
    device->doubts_stamps = false;
    device->has_proved_stamps =
        now.error_ns != UNMEASURED &&
        now.ticks - ticks + STAMP_TOLERANCE_TICKS <= 2 * STAMP_TOLERANCE_TICKS;
    if (!device->has_proved_stamps)
        device->receive_stamp = device->send_stamp = (struct stamp_field){0};
}

/* With no frame to go by, only a real-time reading is sure to be on the stamps' scale. */
void ethdev_drop_unproved_stamps(struct ethdev *device)
{
    if (!device->receive_stamp.flag || device->doubts_stamps || device->has_proved_stamps)
        return;
    if (read_card(device).ticks < LEAST_REAL_TIME_TICKS)
        device->receive_stamp = device->send_stamp = (struct stamp_field){0};
}

/* Until the tick rate is known, or without a reading, a frame goes at once. */
void ethdev_schedule(struct ethdev_view *view, struct rte_mbuf *mbuf, int64_t host_ns)
{
    const struct ethdev *device = view->device;
    int64_t now_ns = host_clock_now_ns(device->clock);
    if (now_ns - view->clock.anchor.host_ns >= CLOCK_MAP_LIFE_NS)
        clock_map_follow(&view->clock, read_card(device));
    if (host_ns <= now_ns || view->clock.ns_per_tick_q32 == 0)
        return;
    mbuf->ol_flags |= device->send_stamp.flag;
    *mbuf_stamp(mbuf, device->send_stamp) = clock_map_ticks(&view->clock, host_ns);
}
