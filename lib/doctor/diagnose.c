#include "doctor/examination.h"

#include "base/text.h"

#include <string.h>

void prescribe(struct judgement *judgement, const char *format, ...)
{
    if (judgement->ran_out_of_memory)
        return;
    struct finding *finding = &judgement->findings.items[judgement->findings.count - 1];
    va_list arguments;
    va_start(arguments, format);
    text_append_va(finding->fix, sizeof(finding->fix), format, arguments);
    va_end(arguments);
}

void note_unknown(struct examination *exam, const char *what)
{
    text_append_item(exam->unknown, sizeof(exam->unknown), what);
}

void note_unknown_setting(struct examination *exam, const char *what)
{
    if (exam->policy)
        text_append_item(exam->unchecked, sizeof(exam->unchecked), what);
    else
        note_unknown(exam, what);
}

static void report_unknown(struct examination *exam, const char *subject)
{
    if (exam->unknown[0])
        judgement_add_finding(exam->judgement, "unknown", SEVERITY_NOTE,
                              "unknown for %s, and so not checked: %s", subject, exam->unknown);
    if (exam->unchecked[0])
        judgement_add_finding(exam->judgement, FINDING_POLICY_UNCHECKED, SEVERITY_NOTE,
                              "unknown for %s, and so not held against the policy: %s", subject,
                              exam->unchecked);
    exam->unknown[0] = exam->unchecked[0] = '\0';
}

static void examine_port(struct examination *exam, const struct surveyed_port *port)
{
    examine_card(exam, port);
    if (port->card.address[0] && !port->card.is_virtual_function)
        examine_slot(exam, port);
    if (port_uses_hugepages(port))
        examine_numa(exam, port);
    if (!port->infiniband_ports)
        examine_link(exam, port);
    if (port_is_ethernet_mlx5(port)) {
        examine_qos(exam, port);
        examine_roce(exam, port);
    }
    report_unknown(exam, port->label);
}

/* One note for each kind, since a host can have hundreds of virtual functions. */
static void find_set_aside(struct examination *exam, enum port_use use, const char *reason)
{
    const struct surveyed_port *first = NULL;
    size_t count = 0;
    FOR_EACH(port, exam->survey->ports)
        if (port->use == use && count++ == 0)
            first = port;
    if (!first)
        return;
    char others[48] = "";
    if (count > 1)
        text_append(others, sizeof(others), " and %zu more", count - 1);
    judgement_add_finding(exam->judgement, "not-examined", SEVERITY_NOTE,
                          "%s%s: %s, and so not examined unless a testbed names it", first->label,
                          others, reason);
}

static void find_no_card(struct examination *exam)
{
    FOR_EACH(port, exam->survey->ports)
        if (card_is_mlx5(&port->card))
            return;
    judgement_add_finding(
        exam->judgement, "no-mlx5", SEVERITY_NOTE,
        "%s has no ConnectX-4 or later, which line rate, hardware timestamps and PFC counters "
        "need. The embedded fabric, DPDK's virtual devices and, more slowly, any kernel interface "
        "work without one",
        exam->survey->testbed ? "the testbed" : "this host");
    if (exam->policy)
        note_unknown_setting(exam, "trust, PFC and RoCE settings, which are read only of an mlx5");
}

static bool may_run_roce(const struct survey *survey)
{
    FOR_EACH(port, survey->ports)
        if (port->use == USE_FABRIC && port_is_ethernet_mlx5(port) &&
            port->roce_engine != ROCE_ENGINE_OFF)
            return true;
    return false;
}

void diagnose(const struct survey *survey, const struct policy *policy, struct judgement *judgement)
{
    struct examination exam = {
        .survey = survey,
        .host = &survey->host,
        .policy = policy,
        .judgement = judgement,
        .is_production = policy && !survey->testbed && may_run_roce(survey),
    };
    FOR_EACH(port, survey->ports)
        if (port->use == USE_FABRIC)
            examine_port(&exam, port);
    find_no_card(&exam);
    find_set_aside(&exam, USE_OTHER_MAKER, "not a ConnectX or BlueField");
    find_set_aside(&exam, USE_SPARE_FUNCTION, "a virtual function");
    find_set_aside(&exam, USE_MANAGEMENT, "used by the default route");
    examine_hugepages(&exam);
    examine_power(&exam);
    examine_rights(&exam);
    report_unknown(&exam, "this host");
}

enum verdict diagnosis_verdict(const struct judgement *judgement)
{
    if (judgement_has_finding(judgement, SEVERITY_ERROR))
        return VERDICT_FAIL;
    FOR_EACH(finding, judgement->findings)
        if (strcmp(finding->id, FINDING_POLICY_UNCHECKED) == 0 ||
            strcmp(finding->id, FINDING_INTERRUPTED) == 0)
            return VERDICT_INCONCLUSIVE;
    return VERDICT_PASS;
}
