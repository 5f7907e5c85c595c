#include "checks/run_checks.h"

/* What was seen to fail has failed. But the rest of the run might have spoiled a pass. */
static void withhold_passes(struct judgement *judgement)
{
    FOR_EACH(check, judgement->checks) {
        if (check->verdict != VERDICT_PASS)
            continue;
        struct check passed = *check;
        check_conclude(check, VERDICT_INCONCLUSIVE, "the run was interrupted; until then, %s",
                       passed.reason);
    }
}

void judge_run(const struct run_evidence *run, struct judgement *judgement)
{
    if (run->policy) {
        FOR_EACH(class, run->policy->classes) {
            check_lossless(run, class, judgement);
            check_ecn_marking(run, class, judgement);
            check_marks_kept(run, class, judgement);
        }
        check_pause_scope(run, judgement);
    }
    check_expectations(run, judgement);
    if (run->result->was_interrupted)
        withhold_passes(judgement);
    find_qp_faults(run, judgement);
    find_run_faults(run, judgement);
}
