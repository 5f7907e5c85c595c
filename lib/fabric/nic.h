/*
 * A NIC with an mlx5's limits. It drains one ring per priority and obeys pause itself. It keeps
 * pause frames from software and shows only counters, which are slow to read. It stamps what it
 * receives in ticks of its own, and says nothing of when a frame left.
 */
#pragma once

#include "base/random.h"
#include "base/ring.h"
#include "base/tally.h"
#include "fabric/link.h"
#include "port/port.h"

#define NIC_COUNTER_READING_NS (10 * NS_PER_MS)

enum nic_model {
    NIC_MLX5,
    NIC_TRANSPARENT, /* also delivers pause frames to software */
    NIC_NO_PAUSE_TX, /* silently discards the pause frames that software builds */
};

/* Between software and the NIC, each on its own thread. */
struct nic_ring {
    struct ring ring;
    struct fabric_frame *slots;
    size_t noticed; /* the NIC knows of what it is to send up to here */
};

struct nic_settings {
    enum nic_model model;
    size_t index;
    int64_t speed_bps;
    size_t transmit_depth[PORT_QUEUE_COUNT]; /* powers of two; 0 for a queue that is not used */
    size_t receive_depth;
    int64_t jitter_ns; /* the most that it is late in fetching a frame */
    int64_t loss_ppb;  /* of what it receives, which it counts */
    int64_t most_bps;  /* at which its bus fetches frames; 0 for any */
    uint64_t seed;
};

struct nic {
    enum nic_model model;
    struct nic_qos qos;
    uint64_t first_tick;
    int64_t jitter_ps, loss_ppb, most_bps, bus_busy_until_ps;
    struct random random;
    struct nic_ring transmit[PORT_QUEUE_COUNT], receive;
    unsigned queues; /* a mask of those in use */

    struct link link;
    bool is_sending;
    uint64_t fair_time, queue_fair_time[PORT_QUEUE_COUNT];

    struct tally counters[NIC_COUNTER_COUNT];
    unsigned held_priorities;
    int64_t counted_until_ps[PRIORITY_COUNT], paused_ps[PRIORITY_COUNT];
    int64_t next_reading_ns;
};

/* Free it even on failure. */
bool nic_init(struct nic *nic, struct world *world, const struct nic_settings *settings);
void nic_free(struct nic *nic);

/* The NIC at its far end takes what has arrived by now. Returns when the next frame will. */
int64_t nic_receive_until(struct link *inbound, int64_t now_ps);

/* Software calls it for each frame that it puts in a ring, while the headers are in its cache. */
void nic_read_headers(const struct nic *nic, struct fabric_frame *frame);

/* Looks for new frames in its rings. The model has run up to `model_ps`. */
void nic_notice_frames(struct nic *nic, int64_t model_ps);

/*
 * Sends what was to start by `now_ps`, and returns whether anything was due. Only a pause can
 * change what it sends, so it does that late and in batches: up to its cable's delay.
 */
bool nic_send_until(struct nic *nic, int64_t now_ps);

/* Brings the pause counters up to `now_ps`, to which the model has run. */
void nic_count_pause_time(struct nic *nic, int64_t now_ps);

/* These may be called from software's threads. */
uint64_t nic_ticks(const struct nic *nic, int64_t time_ps);
struct nic_counters nic_read_counters(struct nic *nic, int64_t now_ns);
