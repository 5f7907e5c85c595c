#include "report/json.h"

#include "report/json_values.h"

#include <math.h>

#define FORMAT_VERSION 1

static json_t *with_text(json_t *object, const char *key, const char *text)
{
    return text && text[0] ? json_with(object, key, json_of_text(text)) : object;
}

static json_t *of_totals(const struct result *result)
{
    static const char *const keys[TOTAL_COUNT] = {
        [TOTAL_FRAMES] = "frames",
        [TOTAL_ROCE] = "roce",
        [TOTAL_ROCE_V1] = "rocev1",
        [TOTAL_CNP] = "cnp",
        [TOTAL_CE] = "ce",
        [TOTAL_NAKS] = "naks",
        [TOTAL_PFC] = "pfc",
        [TOTAL_PAUSE] = "pause",
        [TOTAL_ICRC_OK] = "icrc_ok",
        [TOTAL_ICRC_BAD] = "icrc_bad",
        [TOTAL_ICRC_UNCHECKED] = "icrc_unchecked",
        [TOTAL_FOREIGN] = "foreign",
        [TOTAL_FOREIGN_ROCE] = "foreign_roce",
        [TOTAL_MALFORMED] = "malformed",
        [TOTAL_MISDELIVERED] = "misdelivered",
    };
    json_t *totals = json_object();
    for (enum total total = 0; total < TOTAL_COUNT; total++)
        totals = json_with(totals, keys[total], json_integer(result_total(result, total)));

    /* Our open flows never send a request again, and the PSNs of others are not followed. */
    bool is_known = result_total(result, TOTAL_FOREIGN_ROCE) == 0;
    return json_with(totals, "retransmitted", is_known ? json_integer(0) : json_null());
}

static json_t *of_check(const struct check *check)
{
    json_t *measured = json_object();
    for (size_t i = 0; i < check->measured_count; i++) {
        double value = check->measured[i].value;
        bool is_whole = value == floor(value) && fabs(value) < 0x1p53;
        measured = json_with(measured, check->measured[i].key,
                             is_whole ? json_integer((json_int_t)value) : json_of_number(value));
    }
    json_t *row = with_text(json_object(), "name", check->name);
    row = with_text(row, "class", check->class_name);
    row = with_text(row, "flow", check->flow_name);
    row = with_text(row, "port", check->port_name);
    row = with_text(row, "verdict", verdict_name(check->verdict));
    row = with_text(row, "reason", check->reason);
    return json_with(row, "measured", measured);
}

static json_t *with_judgement(json_t *document, const struct judgement *judgement)
{
    json_t *checks = json_array(), *findings = json_array();
    FOR_EACH(check, judgement->checks)
        checks = json_with_item(checks, of_check(check));
    FOR_EACH(finding, judgement->findings)
        findings = json_with_item(findings, json_pack("{ss ss so}", "id", finding->id, "severity",
                                                      severity_name(finding->severity), "message",
                                                      json_of_text(finding->message)));
    return json_with(json_with(document, "checks", checks), "findings", findings);
}

static json_t *of_model(const struct result *result)
{
    const struct model_result *model = &result->model;
    json_t *drops = json_object();
    for (enum model_drop reason = 0; reason < MODEL_DROP_COUNT; reason++)
        drops = json_with(drops, model_drop_name(reason), json_integer(model->drops[reason]));
    return json_pack("{so so ss sI so sI sI sI}", "switch", json_of_text(result->switch_name),
                     "nic", json_of_text(result->nic_name), "clock",
                     result->has_virtual_clock ? "virtual" : "realtime", "dropped",
                     (json_int_t)model_dropped(model), "drops", drops, "marked",
                     (json_int_t)model->marked, "pfc_sent", (json_int_t)model->pfc_sent,
                     "watchdog_trips", (json_int_t)model->watchdog_trips);
}

static json_t *of_heading(const struct result *result)
{
    json_t *document = json_pack("{ss si ss ss ss? sI sI sb}", "format", "rocebench-result",
                                 "version", FORMAT_VERSION, "program_version", ROCEBENCH_VERSION,
                                 "fabric", result->is_embedded ? "embedded" : "real", "verdict",
                                 verdict_name(judgement_verdict(&result->judgement)), "duration_ns",
                                 (json_int_t)result->duration_ns, "seed", (json_int_t)result->seed,
                                 "interrupted", result->was_interrupted);
    document = with_text(document, "profile_name", result->profile_name);
    return with_text(document, "policy_name", result->policy_name);
}

bool report_json(const struct result *result, FILE *out)
{
    json_t *document = with_judgement(of_heading(result), &result->judgement);
    document = json_with(document, "totals", of_totals(result));
    if (result->is_embedded)
        document = json_with(document, "model", of_model(result));
    if (result->capture.path)
        document = json_with(document, "capture",
                             json_pack("{so so so}", "path", json_of_text(result->capture.path),
                                       "frames", json_of_count(result->capture.frames), "missed",
                                       json_of_count(result->capture.missed)));
    if (result->storms.count > 0)
        document = json_with(document, "pauses_sent", json_of_storms(result));
    document = json_with(document, "ports", json_of_ports(result));
    document = json_with(document, "pauses", json_of_pauses(result));
    document = json_with(document, "flows", json_of_flows(result));
    return json_print(document, out);
}
