#include "report/terminal.h"

#include "base/text.h"
#include "report/table.h"

#include <ctype.h>
#include <string.h>

#define LABEL_WIDTH 14
#define LINE_BYTES 2048

static void print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

static void print_line(FILE *out, const char *format, ...)
{
    char line[LINE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_va(line, sizeof(line), format, arguments);
    va_end(arguments);
    print_wrapped(line, 0, 2, out);
}

static void print_port(const struct port_result *port, FILE *out)
{
    char more[4 * NAME_BYTES] = "";
    if (port->clock_error_ns != UNMEASURED)
        text_append(more, sizeof(more), "timed by the NIC to within %s",
                    format_time(port->clock_error_ns).text);
    else
        text_append(more, sizeof(more), "timed in software");
    if (port->neighbour.port[0])
        text_append(more, sizeof(more), "; cabled to %s of %s", port->neighbour.port,
                    port->neighbour.system);
    print_line(out, "port %s: %s at %s, %s", port->name, port->device,
               format_speed(port->speed_bps).text, more);
}

static void print_heading(const struct result *result, FILE *out)
{
    struct formatted duration = format_time(result->duration_ns);
    if (!result->is_embedded) {
        print_line(out, "%s: %s on the testbed's ports", result->profile_name, duration.text);
        FOR_EACH(port, result->ports)
            print_port(port, out);
        return;
    }
    print_line(out, "%s: %s on the embedded fabric, %s", result->profile_name, duration.text,
               result->has_virtual_clock ? "in virtual time" : "in real time");
    print_line(out, "%zu ports at %s, the switch %s, %s NICs, seed %ld", result->ports.count,
               format_speed(result->ports.items[0].speed_bps).text, result->switch_name,
               result->nic_name, (long)result->seed);
}

static void print_storm(const struct result *result, const struct storm_result *storm, FILE *out)
{
    char timers[64] = "";
    FOR_EACH_BIT(timer, storm->timers)
        text_append_item(timers, sizeof(timers), format_count((int64_t)timer).text);
    bool is_global = has_bit(storm->timers, PAUSE_GLOBAL);
    print_line(out, "%s sent %s %s%s, each good for %s; the largest gap was %s.",
               result->ports.items[storm->from].name, format_count(storm->frames).text,
               is_global ? "802.3x frames" : "PFC frames for priority ", is_global ? "" : timers,
               format_time(storm->pause_ns).text, format_time(storm->largest_gap_ns).text);
}

static void print_model(const struct model_result *model, FILE *out)
{
    char reasons[256] = "";
    for (enum model_drop reason = 0; reason < MODEL_DROP_COUNT; reason++)
        if (model->drops[reason] > 0)
            text_append(reasons, sizeof(reasons), "%s%s %s", reasons[0] ? ", " : " (",
                        model_drop_name(reason), format_count(model->drops[reason]).text);
    print_line(out,
               "By its own count, the model switch dropped %s%s%s, marked %s and sent %s PFC "
               "frames.",
               format_count(model_dropped(model)).text, reasons, reasons[0] ? ")" : "",
               format_count(model->marked).text, format_count(model->pfc_sent).text);
}

static void print_details(const struct result *result, FILE *out)
{
    FOR_EACH(storm, result->storms)
        if (storm->largest_gap_ns != UNMEASURED)
            print_storm(result, storm, out);
    if (result->is_embedded)
        print_model(&result->model, out);
    if (result->capture.path && result->capture.frames != UNMEASURED)
        print_line(out, "%s holds %s frames and missed %s.", result->capture.path,
                   format_count(result->capture.frames).text,
                   format_count(result->capture.missed).text);
}

static struct formatted in_capitals(const char *word)
{
    struct formatted out = {""};
    for (size_t i = 0; word[i] && i + 1 < sizeof(out.text); i++)
        out.text[i] = (char)toupper((unsigned char)word[i]);
    return out;
}

static void print_labelled(const char *label, const char *text, FILE *out)
{
    fprintf(out, "%-*s", LABEL_WIDTH, label);
    print_wrapped(text, LABEL_WIDTH, LABEL_WIDTH, out);
}

static void print_check(const struct check *check, FILE *out)
{
    char line[LINE_BYTES] = "";
    text_copy(line, sizeof(line), check->name);
    if (check->flow_name[0])
        text_append(line, sizeof(line), " (%s from %s)", check->flow_name, check->port_name);
    else if (check->class_name[0])
        text_append(line, sizeof(line), " (%s)", check->class_name);
    text_append(line, sizeof(line), ": %s", check->reason);
    print_labelled(in_capitals(verdict_name(check->verdict)).text, line, out);
}

static void print_verdict(const struct result *result, FILE *out)
{
    enum verdict verdict = judgement_verdict(&result->judgement);
    if (verdict == VERDICT_NONE) {
        print_line(out, "No verdict: %s",
                   result->policy_name ? "nothing that the run saw bears on the policy."
                                       : "give --policy, or an `expect:` in a flow.");
        return;
    }
    size_t counts[VERDICT_FAIL + 1] = {0};
    FOR_EACH(check, result->judgement.checks)
        counts[check->verdict]++;
    print_line(
        out, "Verdict: %s %s. Checks: %zu passed, %zu failed, %zu inconclusive, %zu skipped.",
        in_capitals(verdict_name(verdict)).text,
        result->is_embedded ? "on the embedded model" : "on real ports", counts[VERDICT_PASS],
        counts[VERDICT_FAIL], counts[VERDICT_INCONCLUSIVE], counts[VERDICT_SKIPPED]);
    FOR_EACH(check, result->judgement.checks)
        if (strcmp(check->name, "lossless") == 0 && strncmp(check->reason, "untested", 8) == 0)
            print_line(out, "The lossless class %s is untested.", check->class_name);
    if (result->is_embedded)
        print_line(out, "This says nothing of a real switch: use --testbed for that.");
}

void report_terminal(const struct result *result, FILE *out)
{
    const struct judgement *judgement = &result->judgement;
    print_heading(result, out);
    fputc('\n', out);
    if (result->flows.count > 0) {
        report_flow_table(result, out);
        fputc('\n', out);
    }
    report_pause_table(result, out);
    fputc('\n', out);
    print_details(result, out);

    FOR_EACH(finding, judgement->findings)
        print_labelled(severity_name(finding->severity), finding->message, out);
    if (judgement->checks.count > 0)
        fputc('\n', out);
    if (judgement->checks.count > 0 && result->policy_name)
        print_line(out, "Against the policy %s:", result->policy_name);
    FOR_EACH(check, judgement->checks)
        print_check(check, out);
    fputc('\n', out);
    print_verdict(result, out);
}
