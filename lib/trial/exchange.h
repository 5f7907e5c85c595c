/*
 * What the roles of a trial tell each other about its QPs. A QP's sending state belongs to one
 * generator, and its receiving state to one analyzer. Each analyzer has a ring of events to each
 * generator of its port.
 */
#pragma once

#include "base/ring.h"
#include "base/tally.h"
#include "trial/trial.h"

enum event_kind {
    /* For the QP that sends. */
    EVENT_ACKED,    /* all before `psn` */
    EVENT_NAKED,    /* at `psn`, with `syndrome` */
    EVENT_READ_GAP, /* the READ response with `psn` is missing */
    EVENT_READ,     /* a request for `bytes` from `psn` on */
    EVENT_CNP,

    /* For the port that answers. */
    EVENT_SEND_ACK, /* with `psn`, `syndrome` and `msn` */
    EVENT_SEND_CNP,
};

struct event {
    int64_t time_ns; /* when the frame that caused it arrived */
    uint32_t psn, msn, bytes;
    uint32_t qp;
    uint16_t stream;
    uint8_t kind, syndrome;
};

#define EVENT_RING_EVENTS 8192

struct event_ring {
    struct ring ring;
    struct event events[EVENT_RING_EVENTS];
};

struct port_exchange {
    size_t analyzer_count, generator_count;
    struct event_ring *rings; /* NULL where no QP of the port has replies */

    /* Changes when a collective's message arrives here, or any collective breaks off. */
    char apart_from_rings[CACHE_LINE_BYTES];
    atomic_uint bell;
    char apart_from_next[CACHE_LINE_BYTES];
};

struct stream_exchange {
    struct tally *arrived; /* of a collective's stream: messages, by QP */
    atomic_bool is_broken; /* one of its collective's QPs has failed */
};

struct exchange {
    struct port_exchange ports[MOST_PORTS];
    struct stream_exchange *streams;
    struct arena arena;
};

/* The ports' counts of roles are set, and the rest is zeros. Free it even on failure. */
bool exchange_init(struct exchange *exchange, const struct trial *trial);
void exchange_free(struct exchange *exchange);

static inline struct event_ring *exchange_ring(const struct port_exchange *port, size_t analyzer,
                                               size_t generator)
{
    return &port->rings[analyzer * port->generator_count + generator];
}

static inline void exchange_ring_bell(struct port_exchange *port)
{
    atomic_fetch_add_explicit(&port->bell, 1, memory_order_release);
}
