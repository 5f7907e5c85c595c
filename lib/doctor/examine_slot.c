/* Whether PCIe carries what the card could, and what its ports do. */
#include "doctor/examination.h"

#include <string.h>

static bool share_slot(const struct surveyed_port *a, const struct surveyed_port *b)
{
    return !b->card.is_virtual_function &&
           strncmp(a->card.address, b->card.address, strcspn(a->card.address, ".")) == 0;
}

static long whole_gbps(int64_t bps)
{
    return (long)((bps + GIGA / 2) / GIGA);
}

static void find_degraded(struct examination *exam, const struct surveyed_port *port)
{
    const struct slot *slot = &port->slot;
    judgement_add_finding(
        exam->judgement, "pcie-degraded", SEVERITY_WARNING,
        "%s can do PCIe %s (%ld Gb/s), but %s%s trained at %s, which carries %ld Gb/s. A slot's "
        "length says nothing of its wiring",
        port->label, pcie_link_name(slot->capable).text, whole_gbps(pcie_raw_bps(slot->capable)),
        slot->bridge[0] ? "the bridge above it at " : "its slot", slot->bridge,
        pcie_link_name(slot->slowest).text, whole_gbps(pcie_raw_bps(slot->slowest)));
    prescribe(exam->judgement,
              "dmidecode -t slot  # move the card to a slot wired for %s, or reseat it and check "
              "the BIOS",
              pcie_link_name(slot->capable).text);
}

static void find_too_narrow(struct examination *exam, const struct surveyed_port *port)
{
    int64_t ports_bps = 0, count = 0;
    FOR_EACH(other, exam->survey->ports) {
        if (share_slot(port, other) && other->link.speed_bps > 0) {
            ports_bps += other->link.speed_bps;
            count++;
        }
    }
    struct pcie_link link = port->slot.slowest;
    if (ports_bps <= pcie_payload_bps(link))
        return;
    judgement_add_finding(exam->judgement, "pcie-bottleneck", SEVERITY_WARNING,
                          "the card of %s has %s on %ld %s, but PCIe %s carries %ld Gb/s, and at "
                          "most %ld Gb/s of frames",
                          port->label, format_speed(ports_bps).text, (long)count,
                          count > 1 ? "ports that share its slot" : "port",
                          pcie_link_name(link).text, whole_gbps(pcie_raw_bps(link)),
                          whole_gbps(pcie_payload_bps(link)));
    if (ports_bps <= pcie_payload_bps(port->slot.capable))
        prescribe(exam->judgement, "dmidecode -t slot  # move the card to a slot wired for %s",
                  pcie_link_name(port->slot.capable).text);
    else
        prescribe(exam->judgement, "# %skeep the card's flows below `rate: %ldG` in all",
                  count > 1 ? "use one port of each card, or " : "",
                  (long)(pcie_payload_bps(link) / GIGA));
}

void examine_slot(struct examination *exam, const struct surveyed_port *port)
{
    for (const struct surveyed_port *earlier = exam->survey->ports.items; earlier < port; earlier++)
        if (share_slot(port, earlier))
            return;
    const struct slot *slot = &port->slot;
    if (slot->slowest.lanes == 0) {
        note_unknown(exam, "PCIe speed and width");
        return;
    }
    if (slot->capable.lanes == 0)
        note_unknown(exam, "the PCIe link that it is capable of");
    if (pcie_raw_bps(slot->slowest) < pcie_raw_bps(slot->capable))
        find_degraded(exam, port);
    find_too_narrow(exam, port);
}
