#include "spec/profile.h"

#include "base/text.h"

#include <string.h>

#define DEFAULT_DURATION_NS (20 * NS_PER_MS)
#define MOST_FRAMES (MEGA * GIGA)

static const char *const OPS[] = {
    [OP_WRITE] = "write|rdma-write",
    [OP_WRITE_IMMEDIATE] = "write-imm|write-immediate",
    [OP_SEND] = "send|rdma-send",
    [OP_SEND_IMMEDIATE] = "send-imm|send-immediate",
    [OP_READ] = "read|rdma-read",
    [OP_CNP] = "cnp",
    [OP_UDP] = "udp",
    NULL,
};
static const char *const ECN_CODES[] = {"not-ect|non-ect", "ect1", "ect0", "ce", NULL};
static const char *const IP_VERSIONS[] = {"v4|ipv4|4", "v6|ipv6|6", NULL};
static const char *const ARRIVALS[] = {"constant", "poisson", NULL};
static const char *const TRANSPORTS[] = {"open", NULL};
static const char *const CONGESTION_CONTROLS[] = {"none|off", NULL};

#define AT(member) offsetof(struct message_size, member)
static const struct field SIZE_FIELDS[] = {
    {"size", AT(bytes), &SIZE_VALUE, .highest = 2 * GIB, .required = true},
    {"weight", AT(weight), &WEIGHT_VALUE, .lowest = 1, .highest = MEGA, .fallback = "1"},
};
#undef AT

static const struct schema SIZE_SCHEMA = {
    SCHEMA("a message size", struct message_size, SIZE_FIELDS), .has_shorthand = true};

/* clang-format off */
#define TIMING_FIELDS                                                                              \
    {"start", AT(timing.start_ns), &TIME_VALUE, .highest = LONGEST_TIME_NS},                       \
    {"duration", AT(timing.duration_ns), &TIME_VALUE, .lowest = 1, .highest = LONGEST_TIME_NS},    \
    {"every", AT(timing.every_ns), &TIME_VALUE, .lowest = NS_PER_US, .highest = LONGEST_TIME_NS},  \
    {"repeat", AT(timing.repeat), &COUNT_VALUE, .lowest = 1, .highest = GIGA},                     \
    {"stop", AT(timing.stop_ns), &TIME_VALUE, .lowest = 1, .highest = LONGEST_TIME_NS}
/* clang-format on */

#define AT(member) offsetof(struct flow, member)
static const struct field FLOW_FIELDS[] = {
    {"name", AT(name), &NAME_VALUE, .required = true},
    {"from", AT(from), &NAME_VALUE, .most_items = MOST_PORTS, .required = true},
    {"to", AT(to), &NAME_VALUE, .required = true},
    {"op", AT(op), &CHOICE_VALUE, .choices = OPS, .fallback = "write"},
    {"qps", AT(qps), &COUNT_VALUE, .lowest = 1, .highest = MOST_QPS_PER_PORT, .fallback = "1"},
    {"message", AT(message), .record = &SIZE_SCHEMA, .most_items = MOST_MESSAGE_SIZES,
     .fallback = "1MiB"},
    {"frame", AT(frame_bytes), &SIZE_VALUE, .lowest = 64, .highest = 9600},
    {"mtu", AT(mtu_bytes), &SIZE_VALUE, .lowest = 256, .highest = 9216, .fallback = "4096"},
    {"rate", AT(rate), &RATE_VALUE, .fallback = "100%"},
    {"arrivals", AT(arrivals), &CHOICE_VALUE, .choices = ARRIVALS, .fallback = "constant"},
    {"burst", AT(burst_frames), &FRAMES_VALUE, .lowest = 1, .highest = GIGA},
    {"frames", AT(frame_limit), &FRAMES_VALUE, .lowest = 1, .highest = MOST_FRAMES},
    TIMING_FIELDS,
    {"dscp", AT(dscp), &DSCP_VALUE, .highest = DSCP_COUNT - 1, .fallback = "26"},
    {"tos", AT(tos), &COUNT_VALUE, .highest = 255},
    {"class", AT(class_name), .type = &NAME_VALUE},
    {"ecn", AT(ecn), &CHOICE_VALUE, .choices = ECN_CODES, .fallback = "ect0"},
    {"ip", AT(ip), &CHOICE_VALUE, .choices = IP_VERSIONS, .fallback = "v4"},
    {"vlan", AT(vlan), &COUNT_VALUE, .highest = 4094},
    {"pcp", AT(pcp), &COUNT_VALUE, .highest = PRIORITY_COUNT - 1},
    {"source_port", AT(source_port), &COUNT_VALUE, .lowest = 49152, .highest = 65535},
    {"transport", AT(transport), &CHOICE_VALUE, .choices = TRANSPORTS},
    {"cc", AT(congestion_control), &CHOICE_VALUE, .choices = CONGESTION_CONTROLS},
    {"record", AT(recorded_frames), &FRAMES_VALUE, .highest = MOST_RECORDED_FRAMES},
    {"expect", AT(expect), .record = &EXPECTATION_SCHEMA},
};
#undef AT

#define AT(member) offsetof(struct pause_order, member)
static const struct field PAUSE_FIELDS[] = {
    {"from", AT(from), &NAME_VALUE, .most_items = MOST_PORTS, .required = true},
    {"priorities", AT(priorities), &PRIORITY_RANGE_VALUE, .most_items = 64, .required = true},
    {"quanta", AT(quanta), &COUNT_VALUE, .highest = 65535, .fallback = "65535"},
    {"interval", AT(interval_ns), &TIME_VALUE, .lowest = NS_PER_US, .highest = LONGEST_TIME_NS},
    TIMING_FIELDS,
};
#undef AT

static const struct schema FLOW_SCHEMA = {SCHEMA("a flow", struct flow, FLOW_FIELDS), false};
static const struct schema PAUSE_SCHEMA = {SCHEMA("a pause", struct pause_order, PAUSE_FIELDS),
                                           false};

#define AT(member) offsetof(struct profile, member)
static const struct field PROFILE_FIELDS[] = {
    {"version", AT(version), &VERSION_VALUE, .fallback = "1"},
    {"name", AT(name), &NAME_VALUE, .is_label = true},
    {"description", AT(description), &TEXT_VALUE, .is_label = true},
    {"duration", AT(duration_ns), &TIME_VALUE, .lowest = NS_PER_US, .highest = LONGEST_TIME_NS},
    {"seed", AT(seed), &COUNT_VALUE, .highest = INT64_MAX, .fallback = "1"},
    {"roce_port", AT(roce_port), &COUNT_VALUE, .lowest = 1024, .highest = 49151,
     .fallback = "4791"},
    {"flows", AT(flows), .record = &FLOW_SCHEMA, .most_items = MOST_STREAMS},
    {"pauses", AT(pauses), .record = &PAUSE_SCHEMA, .most_items = MOST_PAUSES},
};
#undef AT

const struct schema PROFILE_SCHEMA = {SCHEMA("a profile", struct profile, PROFILE_FIELDS), false};

struct formatted flow_op_name(enum flow_op op)
{
    struct formatted name = {""};
    text_append(name.text, sizeof(name.text), "%.*s", (int)strcspn(OPS[op], "|"), OPS[op]);
    return name;
}

static bool check_timing(const struct origin *origin, const struct timing *timing, bool has_burst,
                         struct error *error)
{
    if (timing->stop_ns && timing->stop_ns <= timing->start_ns)
        return origin_fail(origin, "stop", error, "must be later than the start, %s",
                           format_time(timing->start_ns).text);
    if (timing->repeat && !timing->every_ns)
        return origin_fail(origin, "repeat", error, "needs `every`, the time between starts");
    if (timing->every_ns && !timing->duration_ns && !has_burst)
        return origin_fail(origin, "every", error,
                           "needs a `duration` (or a flow's `burst`) to say what is repeated");
    if (timing->every_ns && timing->duration_ns > timing->every_ns)
        return origin_fail(origin, "every", error, "must be at least the duration, %s",
                           format_time(timing->duration_ns).text);
    return true;
}

static bool check_one_of(const struct origin *origin, const char *key, const char *other,
                         struct error *error)
{
    if (!origin_has(origin, key) || !origin_has(origin, other))
        return true;
    return origin_fail(origin, key, error, "sets the same thing as `%s` on line %zu; give one",
                       other, origin_line(origin, other));
}

static bool check_senders(const struct origin *origin, const char **names, size_t count,
                          struct error *error)
{
    for (size_t i = 0; i < count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(names[i], names[earlier]) == 0)
                return origin_fail(origin, "from", error, "names the port \"%s\" twice", names[i]);
    return true;
}

static bool check_flow(const struct profile *profile, const struct flow *flow, struct error *error)
{
    const struct origin *origin = &flow->origin;
    for (const struct flow *earlier = profile->flows.items; earlier < flow; earlier++)
        if (strcmp(earlier->name, flow->name) == 0)
            return origin_fail(origin, "name", error, "is already the name of the flow on line %zu",
                               earlier->origin.line);

    bool is_path_mtu = flow->mtu_bytes <= 4096 && (flow->mtu_bytes & (flow->mtu_bytes - 1)) == 0;
    if (flow->op != OP_UDP && !is_path_mtu)
        return origin_fail(origin, "mtu", error,
                           "is not a RoCE path MTU; allowed: 256, 512, 1024, 2048, 4096");
    if (flow->arrivals == ARRIVALS_POISSON && flow->rate.kind == RATE_UNPACED)
        return origin_fail(origin, "arrivals", error, "needs a mean rate, and `max` is none");
    return check_senders(origin, flow->from.items, flow->from.count, error) &&
           check_one_of(origin, "tos", "dscp", error) &&
           check_one_of(origin, "frame", "message", error) &&
           check_timing(origin, &flow->timing, flow->burst_frames > 0, error);
}

static bool check_pause(const struct pause_order *pause, struct error *error)
{
    if (code_ranges_have_word(&pause->priorities) && code_ranges_mask(&pause->priorities))
        return origin_fail(&pause->origin, "priorities", error,
                           "mixes global with priorities; 802.3x and PFC are separate pauses");
    return check_senders(&pause->origin, pause->from.items, pause->from.count, error) &&
           check_timing(&pause->origin, &pause->timing, false, error);
}

/* The time by which everything that the keys spell out has happened. */
static int64_t stated_end_ns(const struct timing *timing)
{
    if (timing->stop_ns)
        return timing->stop_ns;
    __int128 length_ns = timing->duration_ns ? timing->duration_ns : DEFAULT_DURATION_NS;
    if (timing->repeat)
        length_ns = (__int128)timing->repeat * timing->every_ns;
    length_ns += timing->start_ns;
    return length_ns > LONGEST_TIME_NS ? LONGEST_TIME_NS : (int64_t)length_ns;
}

static int64_t default_duration_ns(const struct profile *profile)
{
    int64_t duration_ns = DEFAULT_DURATION_NS;
    FOR_EACH(flow, profile->flows)
        duration_ns = max_i64(duration_ns, stated_end_ns(&flow->timing));
    FOR_EACH(pause, profile->pauses)
        duration_ns = max_i64(duration_ns, stated_end_ns(&pause->timing));
    return duration_ns;
}

static bool complete(struct profile *profile, struct error *error)
{
    if (profile->flows.count + profile->pauses.count == 0)
        return origin_fail(&profile->origin, "flows", error,
                           "is missing or empty; a profile needs a flow or a pause");
    FOR_EACH(flow, profile->flows) {
        if (!check_flow(profile, flow, error))
            return false;
        if (origin_has(&flow->origin, "tos"))
            flow->dscp = flow->tos >> 2;
    }
    FOR_EACH(pause, profile->pauses)
        if (!check_pause(pause, error))
            return false;

    if (!profile->duration_ns)
        profile->duration_ns = default_duration_ns(profile);
    if (!profile->name)
        profile->name = profile->document.name;
    return true;
}

bool profile_load(struct profile *profile, struct source source, struct error *error)
{
    *profile = (struct profile){0};
    if (!source_read(source, SOURCE_PROFILE, &PROFILE_SCHEMA, &profile->document, profile, error))
        return false;
    if (complete(profile, error))
        return true;
    profile_free(profile);
    return false;
}

void profile_free(struct profile *profile)
{
    document_free(&profile->document);
}
