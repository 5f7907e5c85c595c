/* The checks that judge_run() applies, one to a file, and the questions that they share. */
#pragma once

#include "checks/judge_run.h"

typedef void class_check(const struct run_evidence *run, const struct traffic_class *class,
                         struct judgement *judgement);

class_check check_lossless, check_ecn_marking, check_marks_kept;
void check_pause_scope(const struct run_evidence *run, struct judgement *judgement);
void check_expectations(const struct run_evidence *run, struct judgement *judgement);
void find_run_faults(const struct run_evidence *run, struct judgement *judgement);

struct check check_of_class(const char *name, const struct traffic_class *class);
bool flow_is_in_class(const struct flow_result *flow, const struct traffic_class *class);

const struct stream *stream_of(const struct run_evidence *run, const struct flow_result *flow);
const struct port_result *sender_of(const struct run_evidence *run, const struct flow_result *flow);
const struct port_result *receiver_of(const struct run_evidence *run,
                                      const struct flow_result *flow);

/* The longest that the tester itself held a priority paused at any port of a mask. */
int64_t longest_own_pause_ns(const struct run_evidence *run, uint64_t ports, unsigned priority);

bool flow_exceeds_policy_mtu(const struct run_evidence *run, const struct flow_result *flow);

/* Whether it sent less than its rate, for no reason that the switch gave. */
bool flow_fell_short(const struct run_evidence *run, const struct flow_result *flow);

/* Whether anything at all is known to get from the flow's sender to its receiver. */
bool path_is_proved(const struct run_evidence *run, const struct flow_result *flow);

/* Some flows' loss, and the ports at which the tester might have caused it. */
struct loss {
    int64_t frames;
    uint64_t senders, receivers;
    bool ignored_pause; /* a sender was asked to pause, and cannot */
};

void loss_add(struct loss *loss, const struct run_evidence *run, const struct flow_result *flow);

/* Why the tester may have lost them all itself, or NULL. */
const char *loss_doubt(const struct loss *loss, const struct run_evidence *run);

/* The part of the loss that cannot be the tester's. */
int64_t loss_beyond_doubt(const struct loss *loss, const struct run_evidence *run);
