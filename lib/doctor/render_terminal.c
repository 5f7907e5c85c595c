#include "doctor/render.h"

#include "base/text.h"
#include "report/table.h"

#include <math.h>

#define LABEL_WIDTH 9
#define PUT(...) text_append(cell, TABLE_CELL_BYTES, __VA_ARGS__)

enum card_column { PORT, ADDRESS, INTERFACE, MODEL, NODE, PCIE, LINK, MTU, ROCE, QOS };

static const struct table_column CARD_COLUMNS[] = {
    [PORT] = {"port", true, true},
    [ADDRESS] = {"device", true, true},
    [INTERFACE] = {"interface", true, false},
    [MODEL] = {"card", true, true},
    [NODE] = {"node", false, false},
    [PCIE] = {"PCIe", true, true},
    [LINK] = {"link", true, false},
    [MTU] = {"MTU", false, false},
    [ROCE] = {"RoCE", true, true},
    [QOS] = {"trust, PFC", true, true},
};

static const struct table_column RATE_COLUMNS[] = {
    {.heading = "frame"}, {.heading = "sent"},      {.heading = "received"},
    {.heading = "Mpps"},  {.heading = "wire Gb/s"},
};

static const char *or_dash(const char *text)
{
    return text && text[0] ? text : "-";
}

static void fill_link(const struct surveyed_port *port, char *cell)
{
    if (port->infiniband_ports)
        PUT("InfiniBand");
    else if (port->link.speed_bps != UNMEASURED)
        PUT("%s", format_speed(port->link.speed_bps).text);
    else
        PUT("%s", or_dash(link_state_name(port->link.state)));
}

static void fill_qos(const struct surveyed_port *port, char *cell)
{
    if (!port->has_qos) {
        PUT("-");
        return;
    }
    PUT("%s,%s", port->qos.trusts_pcp ? "PCP" : "DSCP", port->qos.pfc_priorities ? "" : " off");
    FOR_EACH_BIT(priority, port->qos.pfc_priorities)
        PUT(" %u", (unsigned)priority);
}

static void fill_number(int64_t number, char *cell)
{
    if (number < 0)
        PUT("-");
    else
        PUT("%ld", (long)number);
}

static void fill_card(const void *context, size_t row, size_t column, char *cell)
{
    static const char *const engines[] = {
        [ROCE_ENGINE_UNKNOWN] = "-", [ROCE_ENGINE_OFF] = "off", [ROCE_ENGINE_ON] = "on"};
    const struct surveyed_port *port = &((const struct survey *)context)->ports.items[row];
    const struct card *card = &port->card;
    switch ((enum card_column)column) {
    case PORT:
        PUT("%s", port->wired ? port->wired->name : "-");
        break;
    case ADDRESS:
        PUT("%s", or_dash(card->address));
        break;
    case INTERFACE:
        PUT("%s%s", or_dash(card->interface), port->has_default_route ? " (default route)" : "");
        break;
    case MODEL:
        PUT("%s%s", card->model ? card->model : or_dash(card->driver),
            card->is_virtual_function ? " VF" : "");
        break;
    case NODE:
        fill_number(card->numa_node, cell);
        break;
    case PCIE:
        PUT("%s", port->slot.slowest.lanes ? pcie_link_name(port->slot.slowest).text : "-");
        break;
    case LINK:
        fill_link(port, cell);
        break;
    case MTU:
        fill_number(port->link.mtu_bytes, cell);
        break;
    case ROCE:
        PUT("%s", engines[port->roce_engine]);
        break;
    case QOS:
        fill_qos(port, cell);
        break;
    }
}

static void fill_rate(const void *context, size_t row, size_t column, char *cell)
{
    const struct loopback_rate *rate = &((const struct loopback *)context)->rates.items[row];
    const int64_t counts[] = {rate->frame_bytes, rate->sent, rate->received};
    if (column < COUNT_OF(counts))
        PUT("%s", format_count(counts[column]).text);
    else if (isnan(rate->mpps))
        PUT("-");
    else
        PUT("%.2f", column == COUNT_OF(counts) ? rate->mpps : rate->wire_gbps);
}

static void print_host(const struct survey *survey, FILE *out)
{
    char nodes[TABLE_CELL_BYTES] = "", hugepages[TABLE_CELL_BYTES] = "";
    int64_t free_bytes = survey->free_hugepage_bytes;
    fill_number(survey->node_count ? (int64_t)survey->node_count : UNMEASURED, nodes);
    fill_number(free_bytes == UNMEASURED ? UNMEASURED : free_bytes / MIB, hugepages);
    fprintf(out, "Usable CPUs: %s. NUMA nodes: %s. Free hugepages: %s MiB.\n\n",
            or_dash(format_cpus(&survey->cpus).text), nodes, hugepages);
    if (survey->ports.count == 0)
        return;
    table_print(&(struct table){CARD_COLUMNS, COUNT_OF(CARD_COLUMNS), survey->ports.count,
                                fill_card, survey, .indent = 0},
                out);
    fputc('\n', out);
}

static void print_loopback(const struct loopback *loopback, FILE *out)
{
    static const char *const answers[] = {
        [ANSWER_UNKNOWN] = "unknown", [ANSWER_NO] = "no", [ANSWER_YES] = "yes"};
    char line[512] = "";
    text_append(line, sizeof(line), "Loopback from %s to %s, unpaced; lcores: %ld.",
                loopback->from->name, loopback->to->name, (long)loopback->lcores);
    print_wrapped(line, 0, 2, out);
    table_print(&(struct table){RATE_COLUMNS, COUNT_OF(RATE_COLUMNS), loopback->rates.count,
                                fill_rate, loopback, .indent = 0},
                out);
    if (loopback->least_latency_ns != UNMEASURED)
        fprintf(out, "\nLatency floor: %s; median %s, p99 %s. Time source: %s.",
                format_time(loopback->least_latency_ns).text,
                format_time(loopback->median_latency_ns).text,
                format_time(loopback->p99_latency_ns).text, or_dash(loopback->time_source));
    enum answer answer = loopback_sends_pause(loopback);
    fprintf(out, "\nPause frames leave the port: %s", answers[answer]);
    if (answer != ANSWER_UNKNOWN)
        fprintf(out, "; the peer saw %s of %s", format_count(loopback->pauses_seen).text,
                format_count(loopback->pauses_sent).text);
    fputs(".\n\n", out);
}

/* A fix is never wrapped, so that it can be pasted. */
static size_t print_findings(const struct judgement *judgement, enum severity severity, FILE *out)
{
    size_t count = 0;
    FOR_EACH(finding, judgement->findings) {
        if (finding->severity != severity)
            continue;
        count++;
        fprintf(out, "%-*s", LABEL_WIDTH, severity_name(severity));
        print_wrapped(finding->message, LABEL_WIDTH, LABEL_WIDTH, out);
        if (finding->fix[0]) {
            fprintf(out, "%-*s", LABEL_WIDTH, "  fix:");
            print_plain(finding->fix, out);
            fputc('\n', out);
        }
    }
    return count;
}

void doctor_render_terminal(const struct doctor_result *result, FILE *out)
{
    print_host(result->survey, out);
    if (result->loopback && result->loopback->rates.count > 0)
        print_loopback(result->loopback, out);
    size_t errors = print_findings(result->judgement, SEVERITY_ERROR, out);
    size_t warnings = print_findings(result->judgement, SEVERITY_WARNING, out);
    size_t notes = print_findings(result->judgement, SEVERITY_NOTE, out);
    fprintf(out, "%sErrors: %zu. Warnings: %zu. Notes: %zu. No setting was changed%s.\n",
            errors + warnings + notes ? "\n" : "", errors, warnings, notes,
            errors + warnings ? "; the fixes need root" : "");
    if (result->verdict == VERDICT_INCONCLUSIVE)
        fputs("Inconclusive: not all that was asked for could be checked.\n", out);
    if (result->written_testbed) {
        fputs("Drafted the testbed ", out);
        print_plain(result->written_testbed, out);
        fputs("; check its ports against the cabling.\n", out);
    }
}
