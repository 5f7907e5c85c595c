#include "doctor/draft.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* NULL for a port that the draft takes. */
static const char *reason_to_leave_out(const struct surveyed_port *port, bool has_mlx5)
{
    if (port->has_default_route)
        return "it carries the default route";
    if (port->infiniband_ports)
        return "it is in InfiniBand mode";
    if (card_is_mlx5(&port->card) && !port_is_ethernet_mlx5(port))
        return "it is not bound to mlx5_core";
    if (port->card.generation == CARD_CONNECTX_3)
        return "it is a ConnectX-3";
    if (has_mlx5 && (!card_is_mlx5(&port->card) || port->card.is_virtual_function))
        return "it is not the physical function of an mlx5";
    if (port->link.state == LINK_DISABLED || port->link.state == LINK_NO_CARRIER)
        return "its link is down";
    if (!port->card.interface[0] && !card_is_handed_over(&port->card))
        return "it has no interface, and is not bound to vfio-pci";
    return NULL;
}

static bool has_physical_mlx5(const struct survey *survey)
{
    FOR_EACH(port, survey->ports)
        if (card_is_mlx5(&port->card) && !port->card.is_virtual_function)
            return true;
    return false;
}

/* The shipped profiles call their ports a, b, c and so on. */
static struct formatted port_name(size_t index)
{
    struct formatted name = {""};
    if (index < 26)
        name.text[0] = (char)('a' + index);
    else
        text_append(name.text, sizeof(name.text), "p%zu", index + 1);
    return name;
}

static void write_port(const struct surveyed_port *port, size_t index, FILE *file)
{
    const struct card *card = &port->card;
    bool is_by_address = card_is_mlx5(card) || !card->interface[0];
    fprintf(file, "  - {name: %s, device: \"%s\"}  # %s", port_name(index).text,
            is_by_address ? card->address : card->interface, port->label);
    if (card->model)
        fprintf(file, ", %s", card->model);
    if (port->link.speed_bps != UNMEASURED)
        fprintf(file, ", %s", format_speed(port->link.speed_bps).text);
    if (card->numa_node >= 0)
        fprintf(file, ", NUMA node %d", card->numa_node);
    fputc('\n', file);
}

static void write_draft(const struct survey *survey, bool has_mlx5, FILE *file)
{
    fputs(
        "# Drafted by `rocebench doctor`. Keep only the ports that are cabled to the switch under\n"
        "# test. On a routed link, give each an `address` and a `gateway`.\n"
        "version: 1\n"
        "# isolated: true  # only for a lab fabric: it allows pause frames to be sent\n"
        "ports:\n",
        file);
    size_t count = 0;
    FOR_EACH(port, survey->ports) {
        const char *reason = count < MOST_PORTS ? reason_to_leave_out(port, has_mlx5)
                                                : "a testbed has no room for more";
        if (reason)
            fprintf(file, "  # %s is left out: %s\n", port->label, reason);
        else
            write_port(port, count++, file);
    }
}

static bool check_any_usable(const struct survey *survey, bool has_mlx5, const char *path,
                             struct error *error)
{
    error_set(error, "%s was not written, since this host has no port to put in it", path);
    FOR_EACH(port, survey->ports) {
        const char *reason = reason_to_leave_out(port, has_mlx5);
        if (!reason)
            return true;
        error_append(error, "; %s: %s", port->label, reason);
    }
    return false;
}

bool draft_testbed(const struct survey *survey, const char *path, struct error *error)
{
    bool has_mlx5 = has_physical_mlx5(survey);
    if (!check_any_usable(survey, has_mlx5, path, error))
        return false;
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST)
        return error_set(error, "%s exists, and --write-testbed overwrites nothing", path);
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    write_draft(survey, has_mlx5, file);
    bool is_written = !ferror(file);
    if (fclose(file) == 0 && is_written)
        return true;
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    remove(path);
    return false;
}
