#include "doctor/slot.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define PCI_DEVICE "/sys/bus/pci/devices/%s"
#define TRANSACTION_PAYLOAD_BYTES 256
#define TRANSACTION_OVERHEAD_BYTES 24

/* The speed reads `16.0 GT/s PCIe`, `16 GT/s` or `Unknown`. `which` is `current` or `max`. */
static struct pcie_link read_link(const struct host *host, const char *address, const char *which)
{
    char speed[32];
    sysfs_text(host, speed, sizeof(speed), PCI_DEVICE "/%s_link_speed", address, which);
    double gigatransfers_per_s = strtod(speed, NULL);
    int64_t lanes = sysfs_number(host, PCI_DEVICE "/%s_link_width", address, which);
    bool is_known = gigatransfers_per_s >= 1 && gigatransfers_per_s <= 1024;
    if (!is_known || lanes < 1 || lanes > 32)
        return (struct pcie_link){0};
    return (struct pcie_link){(int64_t)(gigatransfers_per_s * 1000), lanes};
}

static void consider_bridge(struct slot *slot, const struct host *host, const char *bridge)
{
    struct pcie_link link = read_link(host, bridge, "current");
    if (link.lanes == 0 || pcie_raw_bps(link) >= pcie_raw_bps(slot->slowest))
        return;
    slot->slowest = link;
    text_copy(slot->bridge, sizeof(slot->bridge), bridge);
}

void slot_read(struct slot *slot, const struct host *host, const char *address)
{
    *slot = (struct slot){.capable = read_link(host, address, "max"),
                          .slowest = read_link(host, address, "current")};

    /* A device's real folder lies inside those of the bridges above it. */
    char link[PATH_MAX] = "", path[PATH_MAX];
    text_append(link, sizeof(link), "%s" PCI_DEVICE, host->root, address);
    if (!realpath(link, path))
        return;
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
        if (strchr(slash, ':'))
            consider_bridge(slot, host, slash + 1);
}

int64_t pcie_raw_bps(struct pcie_link link)
{
    int64_t symbols_per_s = link.megatransfers_per_s * MEGA * link.lanes;
    if (link.megatransfers_per_s <= 5000)
        return scale_i64(symbols_per_s, 8, 10);
    return link.megatransfers_per_s <= 32000 ? scale_i64(symbols_per_s, 128, 130) : symbols_per_s;
}

int64_t pcie_payload_bps(struct pcie_link link)
{
    return scale_i64(pcie_raw_bps(link), TRANSACTION_PAYLOAD_BYTES,
                     TRANSACTION_PAYLOAD_BYTES + TRANSACTION_OVERHEAD_BYTES);
}

struct formatted pcie_link_name(struct pcie_link link)
{
    struct formatted name = {""};
    text_append(name.text, sizeof(name.text), "%g GT/s x%ld",
                (double)link.megatransfers_per_s / 1000, (long)link.lanes);
    return name;
}
