#include "host/preflight.h"

#include "host/rights.h"
#include "host/roce_engine.h"
#include "host/route.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALL_HUGEPAGES "/sys/kernel/mm/hugepages"

static int64_t free_hugepage_bytes(const struct host *host, const char *folder)
{
    char sizes[8][SYSFS_NAME_BYTES];
    int64_t bytes = 0;
    for (size_t i = sysfs_list(host, sizes, COUNT_OF(sizes), "%s", folder); i-- > 0;)
        bytes += max_i64(0, sysfs_number(host, "%s/%s/free_hugepages", folder, sizes[i])) *
                 strtoll(sizes[i] + strcspn(sizes[i], "0123456789"), NULL, 10) * KIB;
    return bytes;
}

/*
 * Beyond the limit, DPDK still starts, but the device cannot reach the buffers and every frame is
 * lost. It locks whole pages of any size, so only a limit that covers all of them is safe.
 */
static bool check_locked_memory(const struct host *host, struct error *error)
{
    static const char label[] = "Max locked memory";
    char limits[4096], *end;
    sysfs_text(host, limits, sizeof(limits), "/proc/self/limits");
    const char *line = strstr(limits, label);
    if (!line || process_has_capability(host, CAP_IPC_LOCK))
        return true;
    int64_t limit_bytes = strtoll(line + strlen(label), &end, 10);
    bool is_unlimited = end == line + strlen(label);
    return is_unlimited || limit_bytes >= free_hugepage_bytes(host, ALL_HUGEPAGES) ||
           error_set(error,
                     "needs its hugepages locked, and this process may lock only %ld MiB: run "
                     "rocebench with sudo, or after `ulimit -l unlimited`",
                     (long)(limit_bytes / MIB));
}

static bool check_vfio(const struct host *host, const struct card *card, struct error *error)
{
    char group[SYSFS_NAME_BYTES], path[PATH_MAX];
    if (!sysfs_link_name(host, group, sizeof(group), "/sys/bus/pci/devices/%s/iommu_group",
                         card->address))
        return true;
    snprintf(path, sizeof(path), "%s/dev/vfio/%s", host->root, group);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
    else if (errno == EACCES || errno == EPERM)
        return error_set(
            error, "needs access to %s: run rocebench with sudo, or run `sudo chown $USER %s`",
            path, path);
    else if (errno == EBUSY)
        return error_set(error, "is in use by another process, which `sudo fuser -v %s` names",
                         path);
    return check_locked_memory(host, error);
}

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
    if (!check_locked_memory(host, error))
        return false;
    if (!preflight->uses_roce_port || roce_engine_read(host, card) != ROCE_ENGINE_ON)
        return true;
    error_set(error, "has its RoCE engine on, which keeps UDP port 4791 from software: run `");
    roce_engine_append_remedy(card, error->message, sizeof(error->message));
    return error_append(error, "`");
}

static bool check_other_card(const struct host *host, const struct card *card, struct error *error)
{
    if (card->generation == CARD_CONNECTX_3)
        return error_set(error,
                         "is a %s, which is mlx4 and not mlx5; name its kernel interface to "
                         "use it at low rates, or use a ConnectX-4 or later",
                         card->model);
    if (strcmp(card->driver, "vfio-pci") == 0)
        return check_vfio(host, card, error);
    if (card_is_handed_over(card))
        return process_has_capability(host, CAP_SYS_ADMIN) ||
               error_set(error,
                         "is bound to %s, which needs physical addresses: run rocebench with sudo",
                         card->driver);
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
                                           : check_other_card(host, &device->card, error);
    return !device->interface[0] || process_has_capability(host, CAP_NET_RAW) ||
           error_set(error,
                     "is a kernel interface, which needs CAP_NET_RAW: run rocebench with sudo");
}

bool preflight_hugepages(const struct host *host, int numa_node, int64_t bytes, struct error *error)
{
    char folder[96] = ALL_HUGEPAGES;
    if (numa_node != NO_NUMA_NODE)
        snprintf(folder, sizeof(folder), "/sys/devices/system/node/node%d/hugepages", numa_node);
    int64_t free_bytes = free_hugepage_bytes(host, folder);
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
