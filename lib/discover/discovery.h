/* What has been found of an unknown switch, and the steps that find it. */
#pragma once

#include "measure/bench.h"

#define NONE (-1)

struct found_class {
    uint64_t codes;
    size_t group;     /* its place among the queues */
    int pfc_priority; /* NONE for a lossy class */
    int new_dscp;     /* NONE if it keeps its own */
    int priority;     /* a lossy class's is a guess */
    char name[32];
    struct estimate xoff_bytes, xon_bytes, buffer_bytes;
};

struct found_queue {
    uint64_t codes;
    uint8_t code; /* the one that it is measured with: a lossless one if it has any */
    bool is_lossless, is_proved, is_strict;
    int number;
    double weight; /* NAN if it is not known */
    bool marks;
    struct estimate kmin_bytes, kmax_bytes, pmax;
};

struct discovery {
    struct bench *bench;
    struct judgement *judgement;
    size_t from; /* the hop on which it is measured */
    int64_t mtu_bytes;
    bool is_in_doubt, has_survey, knows_lossless, ignores_pause;
    bool may_repeat; /* the step, now that there is more slack */
    struct {
        struct found_class items[DSCP_COUNT];
        size_t count;
    } classes;
    struct {
        struct found_queue items[DSCP_COUNT];
        size_t count;
    } queues;
    bool has_watchdog, watchdog_forwards;
    struct estimate detect_ns, restore_ns;
};

/* Says what is left out of the policy, and why. */
void discovery_omit(struct discovery *discovery, const char *format, ...) PRINTF_LIKE(2, 3);

/* Ends a step. If the tester spoilt it, says that `what` is left out, and returns false. */
bool discovery_settle(struct discovery *discovery, const char *what);

void discovery_find_classes(struct discovery *discovery);
void discovery_find_weights(struct discovery *discovery);

/* Once the queues' order is known: gives classes their names, priorities and queue numbers. */
void discovery_name_classes(struct discovery *discovery);

/* Returns NULL without memory. */
char *discovery_draft(const struct discovery *discovery);
