/* Microbursts towards a host: short spells in which its data comes faster than half the link. */
#include "study/study.h"

#define ASSUMED_SPEED_BPS (5 * GIGA)
#define LEAST_QUEUE_BYTES (32 * KIB)
#define LONGEST_BURST_NS NS_PER_MS

void bursts_end(struct endpoint *endpoint)
{
    if (endpoint->deepest_bytes >= LEAST_QUEUE_BYTES &&
        endpoint->burst.length_ns <= LONGEST_BURST_NS) {
        endpoint->burst_count++;
        if (endpoint->burst.bytes > endpoint->largest.bytes)
            endpoint->largest = endpoint->burst;
    }
    endpoint->queue_bytes = endpoint->deepest_bytes = 0;
    endpoint->burst_bytes = 0;
}

void bursts_observe(const struct study *study, const struct sighting *sighting)
{
    struct endpoint *endpoint = sighting->half->path->to;
    int64_t speed_bps = study_speed_bps(study, sighting->vantage), now_ns = sighting->place.time_ns;
    double bytes_per_ns = (double)(speed_bps ? speed_bps : ASSUMED_SPEED_BPS) * (0.5 / 8 / GIGA);
    endpoint->queue_bytes -= bytes_per_ns * (double)max_i64(0, now_ns - endpoint->last_ns);
    endpoint->last_ns = now_ns;
    if (endpoint->queue_bytes <= 0) {
        bursts_end(endpoint);
        endpoint->burst.start = sighting->place;
    }
    int64_t bytes = sighting_wire_bytes(sighting);
    endpoint->wire_bytes += bytes;
    endpoint->burst_bytes += bytes;
    endpoint->queue_bytes += (double)bytes;
    if (endpoint->queue_bytes > endpoint->deepest_bytes) {
        endpoint->deepest_bytes = endpoint->queue_bytes;
        endpoint->burst.bytes = endpoint->burst_bytes;
        endpoint->burst.length_ns = now_ns - endpoint->burst.start.time_ns;
        endpoint->burst.last_number = sighting->place.number;
    }
}
