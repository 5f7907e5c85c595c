#include "analysis/pause_tracker.h"

bool pause_tracker_init(struct pause_tracker *tracker, int64_t speed_bps, int64_t bin_ns,
                        uint32_t bin_limit)
{
    *tracker = (struct pause_tracker){.speed_bps = speed_bps};
    struct series_layout layout = {bin_ns, bin_limit, PAUSE_COLUMN_COUNT, 0};
    for (size_t i = 0; i < PAUSE_TIMER_COUNT; i++)
        if (!series_init(&tracker->timers[i].series, layout))
            return false;
    return true;
}

void pause_tracker_free(struct pause_tracker *tracker)
{
    for (size_t i = 0; i < PAUSE_TIMER_COUNT; i++)
        series_free(&tracker->timers[i].series);
}

static void end_pause(struct pause_timer *timer, int64_t now_ns)
{
    series_add_span(&timer->series, PAUSE_PAUSED_NS, timer->since_ns,
                    min_i64(timer->until_ns, now_ns));
    timer->since_ns = timer->until_ns = now_ns;
}

/* A new frame replaces the running timer; it does not add to it. */
void pause_tracker_observe(struct pause_tracker *tracker, const struct pause *pause,
                           int64_t arrival_ns)
{
    FOR_EACH_BIT(index, pause->timers) {
        struct pause_timer *timer = &tracker->timers[index];
        end_pause(timer, arrival_ns);
        timer->until_ns += pause_quanta_ps(pause->quanta[index], tracker->speed_bps) / PS_PER_NS;
        series_at(&timer->series, arrival_ns)[PAUSE_FRAMES]++;
    }
}

void pause_tracker_collect(struct pause_tracker *tracker, int64_t end_ns, struct port_result *port)
{
    for (size_t i = 0; i < PAUSE_TIMER_COUNT; i++) {
        struct pause_timer *timer = &tracker->timers[i];
        struct pause_counts *counts = &port->pauses[i];
        if (timer->series.bin_count == 0)
            continue;
        end_pause(timer, end_ns);
        if (counts->evidence == PAUSE_FROM_FRAMES) {
            series_merge(&counts->series, &timer->series);
            continue;
        }
        series_free(&counts->series);
        *counts = (struct pause_counts){PAUSE_FROM_FRAMES, timer->series};
        timer->series = (struct series){0};
    }
}
