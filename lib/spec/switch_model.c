#include "spec/switch_model.h"

#include <string.h>

const char *const TRUST_MODES[] = {"dscp", "pcp|cos|802.1p", NULL};
static const char *const MARKING_POINTS[] = {"dequeue", "enqueue", NULL};

#define AT(member) offsetof(struct port_model, member)
static const struct field PORT_FIELDS[] = {
    {"name", AT(name), &NAME_VALUE, .required = true},
    {"speed", AT(speed_bps), &SPEED_VALUE, .lowest = SLOWEST_LINK_BPS, .highest = FASTEST_LINK_BPS},
    {"cable", AT(cable_mm), &LENGTH_VALUE, .highest = LONGEST_CABLE_MM},
    {"mtu", AT(mtu_bytes), &SIZE_VALUE, .lowest = 68, .highest = 16 * KIB},
    {"xoff", AT(xoff_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES},
    {"buffer", AT(buffer_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES},
    {"trust", AT(trust), &CHOICE_VALUE, .choices = TRUST_MODES},
    {"pfc", AT(has_pfc), .type = &FLAG_VALUE},
    {"ecn", AT(has_ecn), .type = &FLAG_VALUE},
    {"weights", AT(has_weights), .type = &FLAG_VALUE},
    {"watchdog", AT(has_watchdog), .type = &FLAG_VALUE},
};
#undef AT

#define AT(member) offsetof(struct switch_faults, member)
static const struct field FAULT_FIELDS[] = {
    {"loss", AT(loss_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE},
    {"pause_delay", AT(pause_delay_ns), &TIME_VALUE, .highest = NS_PER_SECOND},
    {"resume_delay", AT(resume_delay_ns), &TIME_VALUE, .highest = NS_PER_SECOND},
    {"pause_loss", AT(pause_loss_frames), &FRAMES_VALUE, .highest = MEGA},
    {"age_limit", AT(age_limit_ns), &TIME_VALUE, .highest = 60 * NS_PER_SECOND},
    {"ignores_pfc", AT(ignores_pfc), .type = &FLAG_VALUE},
    {"obeys_global_pause", AT(obeys_global_pause), .type = &FLAG_VALUE},
    {"obeys_empty_vector", AT(obeys_empty_vector), .type = &FLAG_VALUE},
    {"pause_stops_all", AT(pause_stops_all), .type = &FLAG_VALUE},
    {"forwards_pfc", AT(forwards_pfc), .type = &FLAG_VALUE},
    {"drops_paused_lossy", AT(drops_paused_lossy), .type = &FLAG_VALUE},
    {"marks_not_ect", AT(marks_not_ect), .type = &FLAG_VALUE},
    {"blocks_head_of_line", AT(blocks_head_of_line), .type = &FLAG_VALUE},
    {"watchdog_keeps_pausing", AT(watchdog_keeps_pausing), .type = &FLAG_VALUE},
};
#undef AT

#define AT(member) offsetof(struct tester_faults, member)
static const struct field TESTER_FIELDS[] = {
    {"stall", AT(stall_ns), &TIME_VALUE, .highest = 100 * NS_PER_MS},
    {"stall_every", AT(stall_every_ns), &TIME_VALUE, .lowest = NS_PER_US,
     .highest = 60 * NS_PER_SECOND, .fallback = "1s"},
    {"loss", AT(loss_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE},
    {"speed", AT(most_bps), &SPEED_VALUE, .lowest = SLOWEST_LINK_BPS, .highest = FASTEST_LINK_BPS},
    {"fixed_qos", AT(has_fixed_qos), .type = &FLAG_VALUE},
};
#undef AT

static const struct schema PORT_SCHEMA = {
    SCHEMA("a port of the model", struct port_model, PORT_FIELDS), false};
static const struct schema FAULT_SCHEMA = {SCHEMA("faults", struct switch_faults, FAULT_FIELDS),
                                           false};
static const struct schema TESTER_SCHEMA = {SCHEMA("a tester", struct tester_faults, TESTER_FIELDS),
                                            false};

#define AT(member) offsetof(struct switch_model, member)
static const struct field MODEL_FIELDS[] = {
    {"cell", AT(cell_bytes), &SIZE_VALUE, .lowest = 1, .highest = 4 * KIB},
    {"overhead", AT(overhead_bytes), &SIZE_VALUE, .highest = KIB},
    {"cable", AT(cable_mm), &LENGTH_VALUE, .highest = LONGEST_CABLE_MM},
    {"latency", AT(latency_ns), &TIME_VALUE, .highest = NS_PER_MS},
    {"queue_limit", AT(queue_limit_bytes), &SIZE_VALUE, .lowest = 16 * KIB,
     .highest = LARGEST_BUFFER_BYTES},
    {"alpha", AT(alpha_millionths), &DECIMAL_VALUE, .highest = 128 * MEGA},
    {"marking", AT(marking), &CHOICE_VALUE, .choices = MARKING_POINTS},
    {"leak", AT(leak_frames), &FRAMES_VALUE, .highest = 1000},
    {"unmarked", AT(unmarked_frames), &FRAMES_VALUE, .highest = 1000},
    {"jitter", AT(jitter_ns), &TIME_VALUE, .highest = NS_PER_MS},
    {"watchdog_poll", AT(watchdog_poll_ns), &TIME_VALUE, .highest = 60 * NS_PER_SECOND},
    {"ports", AT(ports), .record = &PORT_SCHEMA, .most_items = MOST_PORTS},
    {"faults", AT(faults), .record = &FAULT_SCHEMA},
    {"tester", AT(tester), .record = &TESTER_SCHEMA},
};
#undef AT

const struct schema MODEL_SCHEMA = {SCHEMA("a model", struct switch_model, MODEL_FIELDS), false};

const struct port_model *switch_model_port(const struct switch_model *model, const char *name)
{
    static const struct port_model like_the_rest;
    FOR_EACH(port, model->ports)
        if (strcmp(port->name, name) == 0)
            return port;
    return &like_the_rest;
}

bool switch_model_check(const struct switch_model *model, struct error *error)
{
    FOR_EACH(port, model->ports) {
        const struct port_model *first = switch_model_port(model, port->name);
        if (first != port)
            return origin_fail(&port->origin, "name", error, "is already described on line %zu",
                               first->origin.line);
    }
    const struct tester_faults *tester = &model->tester;
    return tester->stall_ns <= tester->stall_every_ns / 2 ||
           origin_fail(&tester->origin, "stall", error,
                       "leaves too little time to run; allowed: up to half of stall_every");
}
