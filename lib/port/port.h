/*
 * The table of port operations: all that a generator or analyzer knows of a port. One back end is
 * DPDK's ethdev, and the other is rings into the embedded fabric.
 */
#pragma once

#include "base/address.h"
#include "result/nic_counters.h"
#include "wire/qos.h"

#define PORT_BURST_FRAMES 64

/* A transmit queue is named by its priority. Pause frames have one more, which nothing pauses. */
#define PORT_CONTROL_QUEUE PRIORITY_COUNT
#define PORT_QUEUE_COUNT (PRIORITY_COUNT + 1)

/* Every buffer has room for at least this much, whatever the frames' length. */
#define PORT_LEAST_BUFFER_BYTES 128

/* Frames side by side, so that a driver can use `buffer` as its own array. */
struct port_burst {
    void *buffer[PORT_BURST_FRAMES];
    uint8_t *data[PORT_BURST_FRAMES];
    uint32_t length[PORT_BURST_FRAMES];

    /* Only on receipt. */
    uint32_t held_bytes[PORT_BURST_FRAMES]; /* how much of the length is at `data` */
    uint64_t ticks[PORT_BURST_FRAMES];      /* the arrival time, on the port's clock */
};

/* One moment on both clocks. */
struct clock_reading {
    int64_t host_ns;
    uint64_t ticks;
    int64_t error_ns; /* how far apart the two may be; UNMEASURED if the reading failed */
};

struct port;

/*
 * One thread at a time may allocate and send, one may receive, and one may read counters. Roles
 * that share a device each get a port of their own, with its own queues.
 * None of these waits, except read_counters.
 */
struct port_operations {
    /*
     * Fills the first `count` places with buffers to send, or returns false and fills none. Each
     * `length` is that of the frame that the buffer last held, or 0. A new buffer is all zeros,
     * and a used one holds what it held.
     */
    bool (*allocate)(struct port *port, struct port_burst *burst, unsigned count);

    /* Takes frames from `first` on and returns how many. It takes fewer when the queue is full. */
    unsigned (*send)(struct port *port, unsigned queue, struct port_burst *burst, unsigned first,
                     unsigned count);

    /* The same, but the frames leave at a time of the trial. Only if `schedules_frames`. */
    unsigned (*send_at)(struct port *port, unsigned queue, struct port_burst *burst, unsigned first,
                        unsigned count, int64_t time_ns);

    /* Hurries frames that the port took and still holds. From any thread, now and then; or NULL. */
    void (*push)(struct port *port);

    unsigned (*receive)(struct port *port, struct port_burst *burst);

    /* Gives back buffers that were received, or allocated and not sent. */
    void (*release)(struct port *port, void **buffers, unsigned count);

    struct clock_reading (*read_clock)(struct port *port);

    /* Counters that the port lacks are UNMEASURED. So are all, if it is asked too often. */
    struct nic_counters (*read_counters)(struct port *port);

    /* From the thread that reads counters. NULL for a link that cannot fail. */
    bool (*has_link)(struct port *port);
};

struct port {
    const struct port_operations *operations;
    struct mac_address mac;
    int64_t speed_bps;
    int64_t counter_reading_ns; /* what one reading takes, and so the least time between two */
    const char *time_source;
    uint32_t buffer_bytes;  /* for a port that sends control frames */
    int64_t trial_start_ns; /* on the host's clock */
    bool schedules_frames;
    bool stamps_on_arrival; /* and not when software gets round to the frame */
    bool obeys_pause, shows_pause_frames;
};
