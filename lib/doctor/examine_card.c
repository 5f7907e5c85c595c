/* Whether a card is of a kind, in a mode and on a driver that a run can use. */
#include "doctor/examination.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* mlxconfig numbers a card's ports from 1, and an mlx5 has a PCI function for each. */
static void find_infiniband(struct examination *exam, const struct surveyed_port *port)
{
    const struct card *card = &port->card;
    unsigned function = (unsigned)(card->address[strlen(card->address) - 1] - '0');
    judgement_add_finding(exam->judgement, "infiniband-mode", SEVERITY_ERROR,
                          "%s is in InfiniBand mode, so it has no Ethernet port", port->label);
    prescribe(exam->judgement, "mlxconfig -d %s set", card->address);
    FOR_EACH_BIT(number, port->infiniband_ports)
        prescribe(exam->judgement, " LINK_TYPE_P%u=2",
                  (unsigned)number + (card_is_mlx5(card) ? function : 0));
    prescribe(exam->judgement, "  # then reboot");
}

static void find_wrong_driver(struct examination *exam, const struct surveyed_port *port)
{
    const struct card *card = &port->card;
    judgement_add_finding(exam->judgement, "wrong-driver", SEVERITY_ERROR,
                          "%s is bound to %s. Unlike other cards, an mlx5 must stay on mlx5_core "
                          "for DPDK to use it",
                          port->label, card->driver[0] ? card->driver : "no driver");
    prescribe(exam->judgement, "modprobe mlx5_core && dpdk-devbind.py --bind=mlx5_core %s",
              card->address);
}

static bool host_allows(const struct host *host, const char *folder, const char *name, int mode)
{
    char path[PATH_MAX] = "";
    text_append(path, sizeof(path), "%s%s/%s", host->root, folder, name);
    return access(path, mode) == 0;
}

static void find_in_verbs(struct examination *exam, const struct surveyed_port *port)
{
    char name[SYSFS_NAME_BYTES] = "";
    sysfs_list(exam->host, &name, 1, "/sys/bus/pci/devices/%s/infiniband_verbs",
               port->card.address);
    if (!port->card.rdma_device[0] || !name[0]) {
        judgement_add_finding(exam->judgement, "no-verbs", SEVERITY_ERROR,
                              "%s has no verbs device, through which DPDK opens it", port->label);
        prescribe(exam->judgement, "modprobe -a mlx5_ib ib_uverbs");
    } else if (!host_allows(exam->host, "", "dev", F_OK)) {
        note_unknown(exam, "access to its verbs device");
    } else if (!host_allows(exam->host, "/dev/infiniband", name, F_OK)) {
        judgement_add_finding(exam->judgement, "verbs-access", SEVERITY_ERROR,
                              "%s needs /dev/infiniband/%s, which is not there", port->label, name);
        prescribe(exam->judgement, "udevadm trigger --subsystem-match=infiniband_verbs  # or start "
                                   "the container with --device /dev/infiniband");
    } else if (!host_allows(exam->host, "/dev/infiniband", name, R_OK | W_OK)) {
        judgement_add_finding(exam->judgement, "verbs-access", SEVERITY_ERROR,
                              "%s needs /dev/infiniband/%s, which this user may not open",
                              port->label, name);
        prescribe(exam->judgement, "chmod a+rw /dev/infiniband/%s", name);
    }
}

static void find_virtual_function(struct examination *exam, const struct surveyed_port *port)
{
    char parent[SYSFS_NAME_BYTES];
    judgement_add_finding(exam->judgement, "virtual-function",
                          port->wired ? SEVERITY_WARNING : SEVERITY_NOTE,
                          "%s is a virtual function. It cannot set the port's QoS, has no pause "
                          "counters, and may be kept from sending pause frames",
                          port->label);
    if (sysfs_link_name(exam->host, parent, sizeof(parent), "/sys/bus/pci/devices/%s/physfn",
                        port->card.address))
        prescribe(exam->judgement, "# in the testbed, use device: \"%s\"", parent);
    else
        prescribe(exam->judgement, "# pass the physical function through to this guest");
}

static void find_connectx_3(struct examination *exam, const struct surveyed_port *port)
{
    judgement_add_finding(
        exam->judgement, "connectx-3", port->is_pci_port ? SEVERITY_ERROR : SEVERITY_WARNING,
        "%s is a %s, whose driver is mlx4 and not mlx5. It works only as a kernel "
        "interface, at low rates and without hardware timestamps or QoS checks",
        port->label, port->card.model);
    prescribe(exam->judgement, "# use a ConnectX-4 or later");
}

static void find_kept_by_kernel(struct examination *exam, const struct surveyed_port *port)
{
    const struct card *card = &port->card;
    judgement_add_finding(exam->judgement, "wrong-driver", SEVERITY_ERROR,
                          "%s is bound to %s, so DPDK cannot open it by its PCI address",
                          port->label, card->driver[0] ? card->driver : "no driver");
    prescribe(exam->judgement,
              "modprobe vfio-pci && dpdk-devbind.py --bind=vfio-pci %s  # or name its interface",
              card->address);
}

void examine_card(struct examination *exam, const struct surveyed_port *port)
{
    const struct card *card = &port->card;
    if (card->is_virtual_function)
        find_virtual_function(exam, port);
    if (port->infiniband_ports)
        find_infiniband(exam, port);
    if (card->rdma_device[0] && !port->knows_link_layer)
        note_unknown(exam, "whether it is in InfiniBand mode");

    if (card->generation == CARD_CONNECTX_3)
        find_connectx_3(exam, port);
    else if (card_is_mlx5(card) && strcmp(card->driver, "mlx5_core") == 0)
        find_in_verbs(exam, port);
    else if (card_is_mlx5(card))
        find_wrong_driver(exam, port);
    else if (port->is_pci_port && !card_is_handed_over(card))
        find_kept_by_kernel(exam, port);
}
