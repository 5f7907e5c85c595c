/* When each port was paused. */
#include "report/html/sections.h"
#include "report/html/trace.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define MOST_STRIPS 128
#define SHADES 5
#define STRIP_HEIGHT 16
#define SHORT_LABEL_BYTES 12 /* a longer label does not fit beside its strip, and goes above it */

struct strip {
    struct trace trace;
    const char *remark; /* in place of a trace */
    bool is_unseen;
};

struct heat_map {
    struct strip strips[MOST_STRIPS];
    size_t count, wanted;
    double darkest;
    bool has_long_labels;
};

static uint8_t visible_priorities(const json_t *port)
{
    return (uint8_t)mask_at(port, "pause_visible");
}

void put_pause_caveats(struct page *page)
{
    double counter_ns = NAN;
    size_t blind = 0, partly_blind = 0;
    FOR_EACH_ROW(pause, page_at(page, "pauses"))
        if (json_text_is(pause, "source", "counters"))
            counter_ns = fmax(counter_ns, json_number_at(pause, "series.bin_ns"));
    FOR_EACH_ROW(port, page_at(page, "ports")) {
        int visible = __builtin_popcountll(visible_priorities(port));
        blind += visible == 0;
        partly_blind += visible > 0 && visible < PRIORITY_COUNT;
    }
    if (counter_ns > 0)
        put(page, "Pauses come from NIC counters in bins of %s, which hide any finer pattern. ",
            quantity_text("_ns", counter_ns).text);
    if (!pauses_have_times(page))
        put(page, "The link's speed is not known, so pauses are in frames and not in time. ");
    if (blind > 0)
        put(page, "%s cannot see pauses, which is not the same as none. ",
            counted((int64_t)blind, "port").text);
    if (partly_blind > 0)
        put(page, "%s can see pauses only on some priorities. ",
            counted((int64_t)partly_blind, "port").text);
}

static void add_strip(struct heat_map *map, struct strip strip)
{
    if (map->wanted++ >= MOST_STRIPS)
        return;
    map->strips[map->count++] = strip;
    map->has_long_labels |= strlen(strip.trace.name) > SHORT_LABEL_BYTES;
    trace_widen(&strip.trace, false, &(double){0}, &map->darkest);
}

static void add_quiet_port(struct page *page, struct heat_map *map, const json_t *port)
{
    char priorities[32] = "";
    uint64_t visible = visible_priorities(port);
    text_append_ranges(priorities, sizeof(priorities), visible);
    add_strip(map, (struct strip){{.name = json_text_at(port, "name"), .partial = NAN},
                                  visible ? page_text(page, "none on priority %s", priorities)
                                          : "cannot see pauses",
                                  !visible});
}

static void gather(struct page *page, struct heat_map *map, double end_ns, bool has_times)
{
    json_t *pauses = page_at(page, "pauses"), *paused = page_keep(page, json_object());
    if (json_array_size(pauses) > MOST_STRIPS)
        pauses = RANKED(page, pauses, "paused_ns", "frames");
    FOR_EACH_ROW(pause, pauses) {
        page->lacks_memory |= json_object_set(paused, json_text_at(pause, "port"), pause) != 0;
        struct trace trace =
            trace_of_pause(page, map->count < MOST_STRIPS ? pause : NULL, end_ns, has_times);
        add_strip(map, (struct strip){trace, trace.count ? NULL : "no times", trace.count == 0});
    }
    FOR_EACH_ROW(port, page_at(page, "ports"))
        if (!json_object_get(paused, json_text_at(port, "name")))
            add_quiet_port(page, map, port);
}

/* Any pause at all gets a shade. Nothing is drawn where nothing was measured. */
static int shade_of(const struct trace *trace, size_t bin, double darkest)
{
    double value = bin < trace->count ? trace_span(trace, bin).value : NAN;
    return isnan(value) ? -1 : (int)fmax(fmin(ceil(SHADES * value / darkest), SHADES), 0);
}

static void put_cells(const struct plot *plot, const struct trace *trace, double darkest, int y)
{
    double from = 0;
    for (size_t bin = 0, stride = trace_stride(trace); bin < trace->count; bin += stride) {
        int shade = shade_of(trace, bin, darkest);
        if (shade == shade_of(trace, bin + stride, darkest))
            continue;
        double to = 100 * axis_share(&plot->x, trace_span(trace, bin).to_ns);
        if (shade >= 0)
            put(plot->page, "<rect class=h%d x=%.2f%% y=%d width=%.2f%% height=%d />", shade, from,
                y, to - from, STRIP_HEIGHT - 2);
        from = to;
    }
}

static void put_strip(const struct plot *plot, const struct heat_map *map, size_t place)
{
    const struct strip *strip = &map->strips[place];
    int y = (int)(map->has_long_labels ? 2 * place + 1 : place) * STRIP_HEIGHT;
    put(plot->page, map->has_long_labels ? "<g><text y=%d>" : "<g><text class=y x=-7 y=%d>",
        map->has_long_labels ? y - 4 : y + STRIP_HEIGHT / 2 - 1);
    put_text(plot->page, strip->trace.name, 48);
    put(plot->page, "</text>");
    if (strip->remark)
        put(plot->page, "<rect class=%s y=%d width=100%% height=%d /><text x=6 y=%d>%s</text>",
            strip->is_unseen ? "unseen" : "h0", y, STRIP_HEIGHT - 2, y + 11, strip->remark);
    put_cells(plot, &strip->trace, map->darkest, y);
    put(plot->page, "</g>\n");
}

void put_heat_map(struct page *page)
{
    if (json_array_size(page_at(page, "pauses")) == 0)
        return;
    bool has_times = pauses_have_times(page);
    struct heat_map map = {0};
    struct plot plot = {page, time_axis(page),
                        .title =
                            has_times ? "Share of the time paused" : "Pause frames each second"};
    gather(page, &map, plot.x.high, has_times);
    map.darkest = has_times ? 100 : axis_linear(0, map.darkest, IN_FRAMES).high;
    plot.height = (int)map.count * STRIP_HEIGHT * (map.has_long_labels ? 2 : 1);
    put_section(page, "pauses", "Pauses by port and time");
    plot_begin(&plot);
    for (int shade = 0; shade <= SHADES; shade++)
        put(page,
            " <span><svg width=18 height=12 aria-hidden=true><rect class=h%d width=18 height=12 "
            "/></svg>%s%s%s</span>",
            shade, shade ? "≤ " : "", quantity_text("", map.darkest * shade / SHADES).text,
            has_times ? "%" : "");
    plot_frame(&plot);
    for (size_t i = 0; i < map.count; i++)
        put_strip(&plot, &map, i);
    plot_end(&plot);
    put(page, "<p class=note>A row is the pause that a port %s. ",
        page->kind == REPORT_OF_ANALYZE ? "sent" : "received from the switch");
    put_pause_caveats(page);
    put(page, "</p>");
    put_left_out(page, map.count, map.wanted, "rows, the most paused");
}
