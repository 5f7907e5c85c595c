#include "host/preflight.h"

#include "host/rights.h"
#include "host/roce_engine.h"
#include "host/route.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool check_mlx5(const struct preflight *preflight, const struct card *card,
                       struct error *error)
{
    const struct host *host = preflight->host;
    char link_layer[32];
    sysfs_text(host, link_layer, sizeof(link_layer), "/sys/class/infiniband/%s/ports/1/link_layer",
               card->rdma_device);
    if (strcmp(card->driver, "mlx5_core") != 0)
        return error_set(error,
                         "is bound to %s, but an mlx5 stays on its kernel driver: run "
                         "`dpdk-devbind.py --bind=mlx5_core %s`",
                         card->driver[0] ? card->driver : "no driver", card->address);
    if (strcmp(link_layer, "InfiniBand") == 0)
        return error_set(error,
                         "is in InfiniBand mode: run `mlxconfig -d %s set LINK_TYPE_P%d=2`, "
                         "and reboot",
                         card->address, card->address[strlen(card->address) - 1] == '1' ? 2 : 1);
    if (!card->rdma_device[0])
        return error_set(error, "has no verbs device: run `modprobe -a mlx5_ib ib_uverbs`");
    if (!process_has_capability(host, CAP_NET_RAW) || !process_has_capability(host, CAP_NET_ADMIN))
        return error_set(error, "needs CAP_NET_RAW and CAP_NET_ADMIN: run rocebench with sudo");
    if (!preflight->sends_to_roce_port || roce_engine_read(host, card) != ROCE_ENGINE_ON)
        return true;
    error_set(error, "has its RoCE engine on, which keeps UDP port 4791 from software: run `");
    roce_engine_append_remedy(card, error->message, sizeof(error->message));
    return error_append(error, "`");
}

static bool check_other_card(const struct card *card, struct error *error)
{
    static const char *const drivers[] = {"vfio-pci", "uio_pci_generic", "igb_uio"};
    if (card->generation == CARD_CONNECTX_3)
        return error_set(error,
                         "is a %s, which is mlx4 and not mlx5; name its kernel interface to "
                         "use it at low rates, or use a ConnectX-4 or later",
                         card->model);
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (strcmp(card->driver, drivers[i]) == 0)
            return true;
    return error_set(error,
                     "is bound to %s: run `dpdk-devbind.py --bind=vfio-pci %s`, or name its "
                     "kernel interface",
                     card->driver[0] ? card->driver : "no driver", card->address);
}

bool preflight_device(const struct preflight *preflight, const struct device *device,
                      struct error *error)
{
    const struct host *host = preflight->host;
    if (device->interface[0] && !preflight->allows_default_route &&
        interface_has_default_route(host, device->interface))
        return error_set(error, "carries this host's default route, and a run could cut the host "
                                "off; give --allow-default-route to use it anyway");
    if (device->kind == DEVICE_PCI)
        return card_is_mlx5(&device->card) ? check_mlx5(preflight, &device->card, error)
                                           : check_other_card(&device->card, error);
    return !device->interface[0] || process_has_capability(host, CAP_NET_RAW) ||
           error_set(error,
                     "is a kernel interface, which needs CAP_NET_RAW: run rocebench with sudo");
}

bool preflight_hugepages(const struct host *host, int numa_node, int64_t bytes, struct error *error)
{
    char folder[96] = "/sys/kernel/mm/hugepages", sizes[8][SYSFS_NAME_BYTES];
    if (numa_node != NO_NUMA_NODE)
        snprintf(folder, sizeof(folder), "/sys/devices/system/node/node%d/hugepages", numa_node);
    int64_t free_bytes = 0;
    for (size_t i = sysfs_list(host, sizes, COUNT_OF(sizes), "%s", folder); i-- > 0;)
        free_bytes += max_i64(0, sysfs_number(host, "%s/%s/free_hugepages", folder, sizes[i])) *
                      strtoll(sizes[i] + strcspn(sizes[i], "0123456789"), NULL, 10) * KIB;
    if (free_bytes >= bytes)
        return true;

    int64_t pages = max_i64(0, sysfs_number(host, "%s/hugepages-2048kB/nr_hugepages", folder)) +
                    divide_up(bytes - free_bytes, 2 * MIB);
    error_set(error, "needs %ld MiB of hugepages", (long)divide_up(bytes, MIB));
    if (numa_node != NO_NUMA_NODE)
        error_append(error, " on NUMA node %d", numa_node);
    return error_append(error,
                        ", and %ld MiB are free: run `echo %ld | sudo tee "
                        "%s/hugepages-2048kB/nr_hugepages`",
                        (long)(free_bytes / MIB), (long)pages, folder);
}
