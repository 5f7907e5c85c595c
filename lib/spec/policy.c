#include "spec/policy.h"

#include "base/text.h"

#include <string.h>

#define MOST_CLASSES 64
#define PERCENT (PPB_WHOLE / 100)

static const char *const WATCHDOG_ACTIONS[] = {"drop", "forward", NULL};

#define AT(member) offsetof(struct ecn_curve, member)
static const struct field ECN_FIELDS[] = {
    {"kmin", AT(kmin_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES, .examples = "150KiB",
     .help = "The queue depth up to which nothing is marked"},
    {"kmax", AT(kmax_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES, .examples = "3000KiB",
     .help = "The queue depth above which everything is marked"},
    {"pmax", AT(pmax_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE,
     .help = "The chance of a mark at kmax"},
};
#undef AT

#define AT(member) offsetof(struct pfc_thresholds, member)
static const struct field PFC_FIELDS[] = {
    {"xoff", AT(xoff_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES,
     .help = "An ingress port is paused when it holds more than this"},
    {"xon", AT(xon_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES,
     .help = "It is resumed at this"},
    {"buffer", AT(buffer_bytes), &SIZE_VALUE, .highest = LARGEST_BUFFER_BYTES,
     .help = "Its frames are dropped above this"},
};
#undef AT

#define AT(member) offsetof(struct watchdog, member)
static const struct field WATCHDOG_FIELDS[] = {
    {"detect", AT(detect_ns), &TIME_VALUE, .lowest = NS_PER_US, .highest = 60 * NS_PER_SECOND,
     .help = "How long a pause must be unbroken for the watchdog to act"},
    {"restore", AT(restore_ns), &TIME_VALUE, .lowest = NS_PER_US, .highest = 60 * NS_PER_SECOND,
     .help = "How long no pause must come for it to stop acting"},
    {"action", AT(action), &CHOICE_VALUE, .choices = WATCHDOG_ACTIONS,
     .help = "What it does with the queue's frames"},
};
#undef AT

const struct tolerance DEFAULT_TOLERANCE = {
    .line_rate_ppb = PERCENT,
    .thresholds_ppb = 5 * PERCENT,
    .fairness_ppb = 25 * PERCENT,
    .ecn_ppb = 10 * PERCENT,
    .weight_ppb = 2 * PERCENT,
    .victim_ppb = 5 * PERCENT,
    .burst_ppb = 15 * PERCENT,
    .watchdog_ppb = 20 * PERCENT,
    .cnp_delay_ns = 2 * NS_PER_US,
    .leak_frames = 16,
};

/* By the name of the check. */
#define AT(member) offsetof(struct tolerance, member)
static const struct field TOLERANCE_FIELDS[] = {
    {"line-rate", AT(line_rate_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "1%",
     .help = "Of the load that the tester must reach"},
    {"pfc-honour", AT(response_ns), &TIME_VALUE, .highest = NS_PER_SECOND, .usual = "0ns",
     .help = "Time added to the limit for a response to pause"},
    {"pfc-thresholds", AT(thresholds_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "5%",
     .help = "Of each PFC threshold, and at least 512 B"},
    {"incast", AT(fairness_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "25%",
     .help = "Of a fair share"},
    {"ecn-curve", AT(ecn_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "10%",
     .help = "Of pmax, kmin and kmax"},
    {"scheduling", AT(weight_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "2%",
     .help = "Of each queue's share, in points of the link"},
    {"cnp-path", AT(cnp_delay_ns), &TIME_VALUE, .highest = NS_PER_SECOND, .usual = "2us",
     .help = "Latency that may be added to a CNP, beyond three frames' time"},
    {"isolation", AT(victim_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "5%",
     .help = "Of a victim's rate"},
    {"microburst", AT(burst_ppb), &PERCENT_VALUE, .highest = PPB_WHOLE, .usual = "15%",
     .help = "Of each burst"},
    {"watchdog", AT(watchdog_ppb), &PERCENT_VALUE, .highest = 2 * PPB_WHOLE, .usual = "20%",
     .help = "Of each of the watchdog's timers"},
    {"leak", AT(leak_frames), &FRAMES_VALUE, .highest = 200, .usual = "16",
     .help = "Frames that may pass a pause"},
};
#undef AT

static const struct schema ECN_SCHEMA = {SCHEMA("ecn", struct ecn_curve, ECN_FIELDS), false};
static const struct schema PFC_SCHEMA = {SCHEMA("pfc", struct pfc_thresholds, PFC_FIELDS), false};
static const struct schema WATCHDOG_SCHEMA = {
    SCHEMA("a watchdog", struct watchdog, WATCHDOG_FIELDS), false};
static const struct schema TOLERANCE_SCHEMA = {
    SCHEMA("tolerances", struct tolerance, TOLERANCE_FIELDS), false};

#define AT(member) offsetof(struct traffic_class, member)
static const struct field CLASS_FIELDS[] = {
    {"name", AT(name), &NAME_VALUE, .required = true, .examples = "roce|cnp|default",
     .help = "What results and flows call the class"},
    {"dscp", AT(dscp), &DSCP_RANGE_VALUE, .most_items = 256,
     .help = "Its DSCPs; other stands for all that no class names"},
    {"pcp", AT(pcp), &PCP_RANGE_VALUE, .most_items = 256,
     .help = "Its PCPs; other stands for all that no class names"},
    {"priority", AT(priority), &COUNT_VALUE, .highest = PRIORITY_COUNT - 1, .required = true,
     .help = "Its PFC priority"},
    {"queue", AT(queue), &COUNT_VALUE, .highest = EGRESS_QUEUE_COUNT - 1,
     .help = "Its egress queue"},
    {"lossless", AT(lossless), .type = &FLAG_VALUE, .usual = "false",
     .help = "PFC is on for its priority"},
    {"strict", AT(strict), .type = &FLAG_VALUE, .usual = "false",
     .help = "It goes before the weighted queues, the highest queue first"},
    {"weight", AT(weight), &WEIGHT_VALUE, .highest = MEGA,
     .help = "Its share of the bytes, as a ratio"},
    {"ecn", AT(ecn), .record = &ECN_SCHEMA, .help = "Its marking curve"},
    {"pfc", AT(pfc), .record = &PFC_SCHEMA, .help = "Its pause thresholds, for each ingress port"},
    {"rewrite_dscp", AT(rewrite_dscp), &DSCP_VALUE, .highest = DSCP_COUNT - 1,
     .help = "The DSCP with which its frames leave"},
};
#undef AT

static const struct schema CLASS_SCHEMA = {SCHEMA("a class", struct traffic_class, CLASS_FIELDS),
                                           false};

#define AT(member) offsetof(struct policy, member)
static const struct field POLICY_FIELDS[] = {
    {"version", AT(version), &VERSION_VALUE, .fallback = "1",
     .help = "The version of this file's format"},
    {"name", AT(name), &NAME_VALUE, .is_label = true,
     .help = "What results call it; without one, its path"},
    {"description", AT(description), &TEXT_VALUE, .is_label = true, .help = "A note for people"},
    {"speed", AT(speed_bps), &SPEED_VALUE, .lowest = SLOWEST_LINK_BPS, .highest = FASTEST_LINK_BPS,
     .help = "The speed of the links"},
    {"mtu", AT(mtu_bytes), &SIZE_VALUE, .lowest = 68, .highest = 16 * KIB, .examples = "1500|9216",
     .help = "The longest IP packet"},
    {"trust", AT(trust), &CHOICE_VALUE, .choices = TRUST_MODES, .fallback = "dscp",
     .help = "The field by which the switch classifies"},
    {"classes", AT(classes), .record = &CLASS_SCHEMA, .most_items = MOST_CLASSES, .required = true,
     .help = "The traffic classes; what a class leaves out is not judged"},
    {"watchdog", AT(watchdog), .record = &WATCHDOG_SCHEMA,
     .help = "The PFC watchdog, which ends a pause storm"},
    {"tolerance", AT(tolerance), .record = &TOLERANCE_SCHEMA,
     .help = "How far a measurement may be off"},
    {"model", AT(model), .record = &MODEL_SCHEMA,
     .help = "What only the embedded switch needs; no check reads it"},
};
#undef AT

const struct schema POLICY_SCHEMA = {SCHEMA("a policy", struct policy, POLICY_FIELDS), false};

static bool check_order(const struct origin *origin, const char *low_key, int64_t low_bytes,
                        const char *high_key, int64_t high_bytes, struct error *error)
{
    if (!origin_has(origin, low_key) || !origin_has(origin, high_key) || low_bytes <= high_bytes)
        return true;
    return origin_fail(origin, low_key, error, "is above %s on line %zu; allowed: up to %s",
                       high_key, origin_line(origin, high_key), format_size(high_bytes).text);
}

/*
 * A port has one set of thresholds for each priority. Two measurements of it may differ a little.
 */
static bool check_same_thresholds(const struct traffic_class *class,
                                  const struct traffic_class *earlier, struct error *error)
{
    const struct pfc_thresholds *own = &class->pfc, *other = &earlier->pfc;
    const int64_t owns[] = {own->xoff_bytes, own->xon_bytes, own->buffer_bytes};
    const int64_t others[] = {other->xoff_bytes, other->xon_bytes, other->buffer_bytes};
    for (size_t i = 0; class->priority == earlier->priority && i < COUNT_OF(owns); i++) {
        const char *key = PFC_FIELDS[i].key;
        if (origin_has(&own->origin, key) && origin_has(&other->origin, key) &&
            max_i64(owns[i], others[i]) - min_i64(owns[i], others[i]) > others[i] / 20 + 8 * KIB)
            return origin_fail(
                &own->origin, key, error,
                "differs from that on line %zu, and classes of one priority share their thresholds",
                origin_line(&other->origin, key));
    }
    return true;
}

static bool check_class(const struct policy *policy, const struct traffic_class *class,
                        struct error *error)
{
    for (const struct traffic_class *earlier = policy->classes.items; earlier < class; earlier++)
        if (strcmp(earlier->name, class->name) == 0)
            return origin_fail(&class->origin, "name", error,
                               "is already the name of the class on line %zu",
                               earlier->origin.line);

    for (const struct traffic_class *earlier = policy->classes.items; earlier < class; earlier++)
        if (!check_same_thresholds(class, earlier, error))
            return false;

    const char *trusted = policy->trust == TRUST_PCP ? "pcp" : "dscp";
    if (!origin_has(&class->origin, trusted))
        return origin_fail(&class->origin, trusted, error,
                           "is missing, and with `trust: %s` each class needs it", trusted);

    const struct ecn_curve *ecn = &class->ecn;
    const struct pfc_thresholds *pfc = &class->pfc;
    return check_order(&ecn->origin, "kmin", ecn->kmin_bytes, "kmax", ecn->kmax_bytes, error) &&
           check_order(&pfc->origin, "xon", pfc->xon_bytes, "xoff", pfc->xoff_bytes, error) &&
           check_order(&pfc->origin, "xoff", pfc->xoff_bytes, "buffer", pfc->buffer_bytes, error) &&
           check_order(&pfc->origin, "xon", pfc->xon_bytes, "buffer", pfc->buffer_bytes, error);
}

static bool fail_claimed(const struct traffic_class *class, const struct traffic_class *owner,
                         const char *key, const char *code, struct error *error)
{
    return error_set(error,
                     "%s:%zu: %s: %s is already in the class \"%s\" on line %zu; a code "
                     "point belongs to one class",
                     class->origin.file, origin_line(&class->origin, key), key, code, owner->name,
                     origin_line(&owner->origin, key));
}

static bool map_codes(struct policy *policy, enum policy_trust kind, struct error *error)
{
    const char *key = kind == TRUST_PCP ? "pcp" : "dscp";
    const struct traffic_class **class_of =
        kind == TRUST_PCP ? policy->class_of_pcp : policy->class_of_dscp;
    const struct traffic_class *class_of_others = NULL;

    FOR_EACH(class, policy->classes) {
        const code_ranges *codes = kind == TRUST_PCP ? &class->pcp : &class->dscp;
        FOR_EACH_BIT(code, code_ranges_mask(codes)) {
            if (class_of[code])
                return fail_claimed(class, class_of[code], key, format_count((int64_t)code).text,
                                    error);
            class_of[code] = class;
        }
        if (code_ranges_have_word(codes) && class_of_others)
            return fail_claimed(class, class_of_others, key, "other", error);
        if (code_ranges_have_word(codes))
            class_of_others = class;
    }
    for (size_t code = 0; code < (kind == TRUST_PCP ? PRIORITY_COUNT : DSCP_COUNT); code++)
        if (!class_of[code])
            class_of[code] = class_of_others;
    return true;
}

static bool check_any_code(const struct policy *policy, struct error *error)
{
    for (unsigned code = 0; code < DSCP_COUNT; code++)
        if (policy_classify(policy, code, code % PRIORITY_COUNT))
            return true;
    return origin_fail(&policy->origin, "classes", error, "have no code point between them");
}

static bool complete(struct policy *policy, struct error *error)
{
    schema_fill_defaults(&TOLERANCE_SCHEMA, &policy->tolerance, &DEFAULT_TOLERANCE);
    FOR_EACH(class, policy->classes) {
        if (!check_class(policy, class, error))
            return false;
        if (!origin_has(&class->origin, "queue"))
            class->queue = class->priority;
        policy->lossless_priorities |= (uint8_t)(class->lossless << class->priority);
    }
    if (!policy->name)
        policy->name = policy->document.name;
    return switch_model_check(&policy->model, error) && map_codes(policy, TRUST_DSCP, error) &&
           map_codes(policy, TRUST_PCP, error);
}

static bool keep_if(bool is_sound, struct policy *policy)
{
    if (!is_sound)
        policy_free(policy);
    return is_sound;
}

bool policy_load_outline(struct policy *policy, struct source source, struct error *error)
{
    *policy = (struct policy){0};
    return source_read(source, SOURCE_POLICY, &POLICY_SCHEMA, &policy->document, policy, error) &&
           keep_if(complete(policy, error), policy);
}

bool policy_load(struct policy *policy, struct source source, struct error *error)
{
    return policy_load_outline(policy, source, error) &&
           keep_if(check_any_code(policy, error), policy);
}

bool policy_read(struct policy *policy, struct document document, struct error *error)
{
    *policy = (struct policy){.document = document};
    return keep_if(schema_read(&POLICY_SCHEMA, &policy->document, policy, error) &&
                       complete(policy, error) && check_any_code(policy, error),
                   policy);
}

void policy_free(struct policy *policy)
{
    document_free(&policy->document);
}

const struct traffic_class *policy_classify(const struct policy *policy, unsigned dscp,
                                            unsigned pcp)
{
    return policy->trust == TRUST_PCP ? policy->class_of_pcp[pcp] : policy->class_of_dscp[dscp];
}

const struct traffic_class *policy_cnp_class(const struct policy *policy)
{
    FOR_EACH(class, policy->classes)
        if (text_same_word(class->name, "cnp") || text_same_word(class->name, "cnps"))
            return class;
    FOR_EACH(class, policy->classes)
        if (strcasestr(class->name, "cnp"))
            return class;
    FOR_EACH(class, policy->classes)
        if (policy->trust == TRUST_DSCP && has_bit(code_ranges_mask(&class->dscp), USUAL_CNP_DSCP))
            return class;
    return NULL;
}

const struct traffic_class *policy_likely_cnp_class(const struct policy *policy)
{
    const struct traffic_class *strict = NULL;
    size_t count = 0;
    FOR_EACH(class, policy->classes) {
        strict = class->strict ? class : strict;
        count += class->strict;
    }
    return policy_cnp_class(policy)          ? policy_cnp_class(policy)
           : count == 1 && !strict->lossless ? strict
                                             : NULL;
}

int64_t policy_detect_ns(const struct policy *policy)
{
    return policy && policy->watchdog.detect_ns ? policy->watchdog.detect_ns : USUAL_WATCHDOG_NS;
}
