/* Writes a discovery as a policy file. Its comments give the errors, and what is left out. */
#include "discover/discovery.h"

#include "base/format.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMENT_WIDTH 96

/* Rounds to a power of ten that is well within the error, since more digits would say nothing. */
static int64_t rounded(struct estimate estimate)
{
    double unit = pow(10, floor(log10(fmax(1, estimate.error / 2))));
    return llround(round(estimate.value / unit) * unit);
}

/* Port names are the user's text, and must stay inside the comment. */
static void write_comment(FILE *out, const char *text)
{
    for (size_t column = 0; *text;) {
        size_t length = strcspn(text, " ");
        if (column == 0 || column + length > COMMENT_WIDTH) {
            fputs(column ? "\n#  " : "#", out);
            column = 3;
        }
        fputc(' ', out);
        for (size_t i = 0; i < length; i++)
            fputc(text_control_bytes(text + i) || (unsigned char)text[i] > '~' ? '?' : text[i],
                  out);
        column += length + 1;
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

static void write_bytes(FILE *out, const char *key, struct estimate bytes, double most)
{
    if (estimate_exists(bytes))
        fprintf(out, "      %s: %ld  # give or take %s\n", key,
                (long)fmin((double)rounded(bytes), most),
                format_count((int64_t)ceil(bytes.error)).text);
}

static double most_of(struct estimate limit)
{
    return estimate_exists(limit) ? (double)rounded(limit) : INFINITY;
}

static void write_ecn(FILE *out, const struct found_queue *queue)
{
    bool has_values = estimate_exists(queue->kmin_bytes) || estimate_exists(queue->kmax_bytes);
    fputs(has_values ? "    ecn:\n" : "    ecn: {}\n", out);
    write_bytes(out, "kmin", queue->kmin_bytes, most_of(queue->kmax_bytes));
    write_bytes(out, "kmax", queue->kmax_bytes, INFINITY);
    if (has_values && estimate_exists(queue->pmax))
        fprintf(out, "      pmax: %.3g%%  # give or take %.2g\n", 100 * queue->pmax.value,
                100 * queue->pmax.error);
}

static void write_pfc(FILE *out, const struct found_class *class)
{
    double most_xoff = most_of(class->buffer_bytes);
    fputs("    pfc:\n", out);
    write_bytes(out, "xoff", class->xoff_bytes, most_xoff);
    write_bytes(out, "xon", class->xon_bytes, fmin(most_xoff, most_of(class->xoff_bytes)));
    write_bytes(out, "buffer", class->buffer_bytes, INFINITY);
}

static void write_class(FILE *out, const struct discovery *discovery,
                        const struct found_class *class, bool takes_others)
{
    const struct found_queue *queue = &discovery->queues.items[class->group];
    const char *key = discovery->bench->uses_pcp ? "pcp" : "dscp";
    char codes[256] = "";
    text_append_ranges(codes, sizeof(codes), class->codes);
    fprintf(out,
            takes_others ? "  - name: %s\n    %s: other  # %s\n" : "  - name: %s\n    %s: [%s]\n",
            class->name, key, codes);
    fprintf(out, "    priority: %d%s\n", class->priority,
            class->pfc_priority == NONE ? "  # a guess: the wire shows only a lossless class's"
                                        : "");
    if (queue->number != class->priority)
        fprintf(out, "    queue: %d  # a guess: the wire shows only which classes share one\n",
                queue->number);
    if (class->pfc_priority != NONE)
        fputs("    lossless: true\n", out);
    if (queue->is_strict)
        fputs("    strict: true\n", out);
    if (!isnan(queue->weight))
        fprintf(out, "    weight: %ld\n", lround(fmax(1, queue->weight)));
    if (class->new_dscp != NONE)
        fprintf(out, "    rewrite_dscp: %d\n", class->new_dscp);
    if (queue->marks)
        write_ecn(out, queue);
    if (estimate_exists(class->xoff_bytes))
        write_pfc(out, class);
}

static void write_time(FILE *out, const char *key, struct estimate time_ns)
{
    if (!estimate_exists(time_ns))
        return;
    /* Timers are round numbers, so the roundest within the error is the likeliest. */
    int64_t ns = llround(time_ns.value);
    for (int64_t unit_ns = NS_PER_US; unit_ns <= NS_PER_SECOND; unit_ns *= 10) {
        int64_t round_ns = llround(time_ns.value / (double)unit_ns) * unit_ns;
        ns = unit_ns == NS_PER_US ||
                     (round_ns > 0 && fabs((double)round_ns - time_ns.value) <= time_ns.error)
                 ? max_i64(round_ns, NS_PER_US)
                 : ns;
    }
    bool is_whole_ms = ns % NS_PER_MS == 0;
    fprintf(out, "  %s: %ld%s  # give or take %s\n", key,
            (long)(ns / (is_whole_ms ? NS_PER_MS : NS_PER_US)), is_whole_ms ? "ms" : "us",
            format_time(llround(time_ns.error)).text);
}

static void write_heading(FILE *out, const struct discovery *discovery)
{
    const struct bench *bench = discovery->bench;
    char text[3 * NAME_BYTES] = "";
    text_append(text, sizeof(text),
                "Measured by rocebench discover on %s, from the port %s. `rocebench verify` tries "
                "the other ports.",
                bench->summary.is_embedded ? "the embedded model, not on a switch" : "real ports",
                bench_name(bench, discovery->from));
    write_comment(out, text);
    FOR_EACH(finding, discovery->judgement->findings)
        write_comment(out, finding->message);
    fputs("version: 1\nname: discovered\n", out);
    bool has_one_speed = true;
    FOR_EACH(port, bench->envelope.ports)
        has_one_speed &= port->speed_bps == bench_port(bench, 0)->speed_bps;
    if (has_one_speed)
        fprintf(out, "speed: %s\n", format_speed(bench_port(bench, 0)->speed_bps).text);
    if (discovery->mtu_bytes)
        fprintf(out, "mtu: %ld%s\n", (long)discovery->mtu_bytes,
                discovery->mtu_bytes == bench_port(bench, 0)->mtu_bytes
                    ? "  # or more: the tester sent nothing larger"
                    : "");
    fprintf(out, "trust: %s\nclasses:\n", bench->uses_pcp ? "pcp" : "dscp");
}

char *discovery_draft(const struct discovery *discovery)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    write_heading(out, discovery);
    uint64_t classified = 0;
    FOR_EACH(class, discovery->classes)
        classified |= class->codes;
    for (int is_last = 0; is_last < 2; is_last++)
        FOR_EACH(class, discovery->classes)
            if ((strcmp(class->name, "default") == 0) == is_last)
                write_class(out, discovery, class,
                            is_last && classified == bench_all_codes(discovery->bench));
    if (discovery->has_watchdog) {
        fputs("watchdog:\n", out);
        write_time(out, "detect", discovery->detect_ns);
        write_time(out, "restore", discovery->restore_ns);
        fprintf(out, "  action: %s\n", discovery->watchdog_forwards ? "forward" : "drop");
    }
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}
