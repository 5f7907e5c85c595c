/*
 * Sorts the code points into classes: by queue, by the priority that pauses them, and by rewriting.
 */
#include "discover/discovery.h"

#include "base/text.h"
#include "measure/holds.h"
#include "measure/paths.h"
#include "measure/queues.h"
#include "measure/survey.h"

struct traits {
    int dscps[DSCP_COUNT], pfc_priorities[DSCP_COUNT];
    uint8_t held_by[DSCP_COUNT];
    uint64_t codes; /* that arrive */
};

/* Where the sender cannot see a pause, the pause that holds a code tells its priority. */
static int pfc_priority_of(const struct survey *survey, unsigned code)
{
    uint8_t unseen =
        has_bit(survey->codes, code) ? (uint8_t)~survey->visible_priorities : UINT8_MAX;
    uint8_t priorities =
        survey->pauses_on[code] ? survey->pauses_on[code] : survey->held_by[code] & unseen;
    return priorities ? lowest_bit(priorities) : NONE;
}

/* From now on the NICs give each lossless code its priority, and the others one that is not. */
static void teach_nics(struct bench *bench, const struct traits *traits)
{
    uint8_t lossless = 0;
    bench->lossless_codes = 0;
    FOR_EACH_BIT(code, traits->codes) {
        if (traits->pfc_priorities[code] == NONE)
            continue;
        lossless |= (uint8_t)(1 << traits->pfc_priorities[code]);
        bench->lossless_codes |= bit_of(code);
    }
    uint8_t plain = lossless == UINT8_MAX ? 0 : lowest_bit((uint8_t)~lossless);
    FOR_EACH_BIT(code, traits->codes)
        bench_set_priority(
            bench, (unsigned)code,
            traits->pfc_priorities[code] == NONE ? plain : (unsigned)traits->pfc_priorities[code]);
    bench_listen_widely(bench, lossless, lossless);
    hold_forget(bench);
    experiment_renew_links(bench);
}

static void learn_traits(struct discovery *discovery, struct traits *traits)
{
    struct bench *bench = discovery->bench;
    struct survey survey;
    *traits = (struct traits){0};
    paths_arriving_dscps(bench, discovery->from, traits->dscps);
    bool knows_dscps = discovery_settle(discovery, "rewriting");
    survey_hop(bench, discovery->from, &survey);
    discovery->has_survey = discovery_settle(discovery, "which classes are lossless");
    if (!discovery->has_survey)
        survey = (struct survey){0};
    discovery->knows_lossless = survey.has_held || survey.codes;
    FOR_EACH_BIT(code, bench_all_codes(bench)) {
        traits->dscps[code] =
            knows_dscps ? traits->dscps[code] : paths_sent_dscp(bench, (unsigned)code);
        traits->codes |= traits->dscps[code] == DSCP_NEVER_ARRIVED ? 0 : bit_of(code);
        traits->pfc_priorities[code] = pfc_priority_of(&survey, (unsigned)code);
        traits->held_by[code] = survey.held_by[code];
    }
    discovery->ignores_pause =
        survey.has_held && hold_state(bench, discovery->from) == HOLD_IGNORED;
    teach_nics(bench, traits);
}

static void add_queue(struct discovery *discovery, uint64_t codes, bool is_proved)
{
    uint64_t lossless = codes & discovery->bench->lossless_codes;
    discovery->queues.items[discovery->queues.count++] = (struct found_queue){
        .codes = codes,
        .code = lowest_bit(lossless ? lossless : codes),
        .is_lossless = lossless != 0,
        .is_proved = is_proved,
        .weight = NAN,
        .kmin_bytes = NO_ESTIMATE,
        .kmax_bytes = NO_ESTIMATE,
        .pmax = NO_ESTIMATE,
    };
}

/* Codes in whose queue no backlog can be made are only told apart by the pauses that hold them. */
static void find_queues(struct discovery *discovery, const struct traits *traits)
{
    struct bench *bench = discovery->bench;
    uint64_t left = traits->codes, untried = left;
    discovery->queues.count = 0;
    while (untried & left && bench_is_sound(bench)) {
        uint64_t next = untried & left, mates;
        uint8_t code =
            lowest_bit(next & bench->lossless_codes ? next & bench->lossless_codes : next);
        untried &= ~bit_of(code);
        if (queue_mates(bench, discovery->from, code, left, &mates)) {
            add_queue(discovery, mates, true);
            left &= ~mates;
        }
    }
    discovery_settle(discovery, "which classes share a queue");
    while (left) {
        uint8_t first = lowest_bit(left);
        uint64_t alike = 0;
        FOR_EACH_BIT(code, left)
            if (traits->held_by[code] == traits->held_by[first] &&
                traits->pfc_priorities[code] == traits->pfc_priorities[first])
                alike |= bit_of(code);
        add_queue(discovery, alike, (alike & (alike - 1)) == 0);
        left &= ~alike;
    }
}

/* A code that arrives as it was sent may have been set to just that, along with its class. */
static int new_dscp_of(const struct discovery *discovery, const struct traits *traits,
                       uint64_t queue_codes, unsigned code)
{
    FOR_EACH_BIT(other, queue_codes)
        if (traits->dscps[other] == traits->dscps[code] &&
            traits->pfc_priorities[other] == traits->pfc_priorities[code] &&
            traits->dscps[other] != paths_sent_dscp(discovery->bench, (unsigned)other))
            return traits->dscps[code];
    return NONE;
}

static void add_code(struct discovery *discovery, size_t group, unsigned code, int pfc_priority,
                     int new_dscp)
{
    FOR_EACH(class, discovery->classes) {
        if (class->group == group && class->pfc_priority == pfc_priority &&
            class->new_dscp == new_dscp) {
            class->codes |= bit_of(code);
            return;
        }
    }
    discovery->classes.items[discovery->classes.count++] = (struct found_class){
        bit_of(code), group,      pfc_priority, new_dscp, .xoff_bytes = NO_ESTIMATE,
        NO_ESTIMATE,  NO_ESTIMATE};
}

static uint64_t classify(struct discovery *discovery)
{
    struct traits traits;
    learn_traits(discovery, &traits);
    find_queues(discovery, &traits);
    discovery->classes.count = 0;
    for (size_t group = 0; group < discovery->queues.count; group++) {
        uint64_t codes = discovery->queues.items[group].codes;
        FOR_EACH_BIT(code, codes)
            add_code(discovery, group, (unsigned)code, traits.pfc_priorities[code],
                     new_dscp_of(discovery, &traits, codes, (unsigned)code));
    }
    return traits.codes;
}

static void use_pcp(struct bench *bench, bool uses_pcp)
{
    bench->uses_pcp = bench->qos.trusts_pcp = uses_pcp;
    bench->lossless_codes = 0;
    bench_listen_widely(bench, UINT8_MAX, UINT8_MAX);
    hold_forget(bench);
    experiment_renew_links(bench);
}

static void tell_of_pausing(struct discovery *discovery)
{
    struct bench *bench = discovery->bench;
    if (!discovery->knows_lossless && discovery->has_survey) {
        hold_state(bench, discovery->from);
        discovery_omit(discovery,
                       "which classes are lossless, so that all are written as lossy: %s, and "
                       "these ports make no incast",
                       hold_obstacle(bench, discovery->from));
    } else if (discovery->ignores_pause && bench->lossless_codes) {
        judgement_add_finding(
            discovery->judgement, "pfc-one-way", SEVERITY_WARNING,
            "the switch sends pauses, but its port towards %s obeys none: PFC is on only "
            "for sending there, and `verify` will fail it",
            bench_name(bench, bench_next(bench, discovery->from)));
    } else if (discovery->ignores_pause && !bench_can_funnel(bench)) {
        discovery_omit(
            discovery,
            "whether the switch sends pauses: it obeys none, and these ports make no incast");
    }
}

static void tell_gaps(struct discovery *discovery, uint64_t arriving)
{
    const struct bench *bench = discovery->bench;
    char codes[256] = "";
    text_append_ranges(codes, sizeof(codes), bench_all_codes(bench) & ~arriving);
    if (codes[0])
        discovery_omit(discovery, "the code points %s, which never arrive", codes);
    tell_of_pausing(discovery);
    discovery->is_in_doubt |= !discovery->knows_lossless;
    FOR_EACH(queue, discovery->queues) {
        codes[0] = '\0';
        text_append_ranges(codes, sizeof(codes), queue->codes);
        if (!queue->is_proved)
            discovery_omit(discovery,
                           "whether the code points %s are in more than one queue, since these "
                           "ports can make no backlog of them",
                           codes);
    }
}

/* A switch that treats all DSCPs alike may trust the PCP. */
void discovery_find_classes(struct discovery *discovery)
{
    struct bench *bench = discovery->bench;
    if (bench->uses_pcp)
        use_pcp(bench, false);
    uint64_t arriving = classify(discovery);
    if (discovery->classes.count == 1 && discovery->knows_lossless && !discovery->is_in_doubt) {
        use_pcp(bench, true);
        uint64_t arriving_pcps = classify(discovery);
        if (discovery->classes.count > 1) {
            arriving = arriving_pcps;
        } else {
            use_pcp(bench, false);
            classify(discovery);
        }
    }
    tell_gaps(discovery, arriving);
}

/* The usual one if it is free: 7 or 6 for a strict class, 0 for the largest, or the code's own. */
static int guess_priority(const struct discovery *discovery, const struct found_class *class,
                          bool is_largest, uint8_t lossless, uint8_t taken)
{
    bool is_strict = discovery->queues.items[class->group].is_strict;
    int usual = is_largest                   ? 0
                : discovery->bench->uses_pcp ? lowest_bit(class->codes)
                                             : lowest_bit(class->codes) / 8;
    uint8_t vacant = (uint8_t) ~(taken == UINT8_MAX ? lossless : taken);
    if (!vacant || has_bit(vacant, (uint64_t)usual))
        return usual;
    return is_strict ? 31 - __builtin_clz(vacant) : lowest_bit(vacant);
}

static void name_class(const struct discovery *discovery, struct found_class *class,
                       bool is_largest)
{
    bool is_cnp = discovery->queues.items[class->group].is_strict && !discovery->bench->uses_pcp &&
                  has_bit(class->codes, USUAL_CNP_DSCP);
    if (is_largest || (is_cnp && class->pfc_priority == NONE))
        text_copy(class->name, sizeof(class->name), is_largest ? "default" : "cnp");
    else
        text_append(class->name, sizeof(class->name), "%s-%s-%d",
                    class->pfc_priority == NONE ? "lossy" : "lossless",
                    discovery->bench->uses_pcp ? "pcp" : "dscp", lowest_bit(class->codes));
}

static void number_queues(struct discovery *discovery)
{
    unsigned taken = 0;
    for (size_t group = 0; group < discovery->queues.count; group++) {
        int number = 0;
        bool is_first = true;
        FOR_EACH(class, discovery->classes) {
            number = class->group == group && (is_first || class->pfc_priority != NONE)
                         ? class->priority
                         : number;
            is_first &= class->group != group;
        }
        if (has_bit(taken, (uint64_t)number))
            number = taken == UINT16_MAX ? number : 31 - __builtin_clz((uint16_t)~taken);
        taken |= 1U << number;
        discovery->queues.items[group].number = number;
    }
}

void discovery_name_classes(struct discovery *discovery)
{
    struct found_class *largest = discovery->classes.items;
    uint8_t lossless = 0;
    FOR_EACH(class, discovery->classes) {
        largest = __builtin_popcountll(class->codes) > __builtin_popcountll(largest->codes)
                      ? class
                      : largest;
        class->priority = class->pfc_priority;
        lossless |= class->pfc_priority == NONE ? 0 : (uint8_t)(1 << class->pfc_priority);
    }
    uint8_t taken = lossless;
    for (size_t turn = 0; turn <= discovery->classes.count; turn++) {
        struct found_class *class = turn ? &discovery->classes.items[turn - 1] : largest;
        if (class->priority == NONE)
            class->priority = guess_priority(discovery, class, class == largest, lossless, taken);
        taken |= (uint8_t)(1 << class->priority);
        if (turn)
            name_class(discovery, class, class == largest);
    }
    number_queues(discovery);
}
