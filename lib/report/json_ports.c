#include "report/json_values.h"

static json_t *of_counters(const struct port_result *port)
{
    json_t *counters = json_object();
    for (unsigned counter = 0; counter < NIC_COUNTER_COUNT; counter++)
        counters = json_with(counters, nic_counter_name(counter).text,
                             json_of_count(port_counter(port, counter)));
    return counters;
}

/* The priorities on which no row in `pauses` means that no pause came. */
static json_t *of_visible_priorities(const struct port_result *port)
{
    json_t *priorities = json_array();
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        if (port_pause_total(port, priority, PAUSE_FRAMES) != UNMEASURED)
            priorities = json_with_item(priorities, json_integer(priority));
    return priorities;
}

static json_t *of_port(const struct port_result *port)
{
    json_t *row = json_pack("{ss ss* sI ss}", "name", port->name, "device",
                            port->device[0] ? port->device : NULL, "speed_bps",
                            (json_int_t)port->speed_bps, "time_source", port->time_source);
    row = json_with(row, "frames", json_integer(port->totals[TOTAL_FRAMES]));
    row = json_with(row, "foreign", json_integer(port->totals[TOTAL_FOREIGN]));
    row = json_with(row, "misdelivered", json_integer(port->totals[TOTAL_MISDELIVERED]));
    row = json_with(row, "dropped", json_of_count(port_receive_drops(port)));
    row = json_with(row, "pause_visible", of_visible_priorities(port));
    return json_with(row, "counters", of_counters(port));
}

json_t *json_of_ports(const struct result *result)
{
    json_t *rows = json_array();
    FOR_EACH(port, result->ports)
        rows = json_with_item(rows, of_port(port));
    return rows;
}

static json_t *of_pause(const struct port_result *port, unsigned timer)
{
    const struct pause_counts *pause = &port->pauses[timer];
    const struct series *series = &pause->series;
    return json_pack("{ss so sI sI ss s{sI so so}}", "port", port->name, "priority",
                     timer == PAUSE_GLOBAL ? json_null() : json_integer(timer), "frames",
                     (json_int_t)series_total(series, PAUSE_FRAMES), "paused_ns",
                     (json_int_t)series_total(series, PAUSE_PAUSED_NS), "source",
                     pause->evidence == PAUSE_FROM_FRAMES ? "frames" : "counters", "series",
                     "bin_ns", (json_int_t)series->layout.bin_ns, "frames",
                     json_of_column(series, PAUSE_FRAMES, series->bin_count), "paused_ns",
                     json_of_column(series, PAUSE_PAUSED_NS, series->bin_count));
}

json_t *json_of_pauses(const struct result *result)
{
    json_t *rows = json_array();
    FOR_EACH(port, result->ports)
        for (unsigned timer = 0; timer < PAUSE_TIMER_COUNT; timer++)
            if (port_pause_total(port, timer, PAUSE_FRAMES) > 0)
                rows = json_with_item(rows, of_pause(port, timer));
    return rows;
}

static json_t *of_timers(uint16_t timers)
{
    if (has_bit(timers, PAUSE_GLOBAL))
        return json_string("global");
    json_t *priorities = json_array();
    FOR_EACH_BIT(priority, timers)
        priorities = json_with_item(priorities, json_integer((json_int_t)priority));
    return priorities;
}

json_t *json_of_storms(const struct result *result)
{
    json_t *rows = json_array();
    FOR_EACH(storm, result->storms)
        rows = json_with_item(
            rows,
            json_pack("{ss so sI sI sI so}", "from", result->ports.items[storm->from].name,
                      "priorities", of_timers(storm->timers), "quanta", (json_int_t)storm->quanta,
                      "pause_ns", (json_int_t)storm->pause_ns, "frames", (json_int_t)storm->frames,
                      "largest_gap_ns", json_of_count(storm->largest_gap_ns)));
    return rows;
}
