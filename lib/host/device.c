#include "host/device.h"

#include "base/text.h"

#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PCI_DEVICES "/sys/bus/pci/devices"

/* Reads `0000:31:00.0` or `31:00.0`, and writes the long form that DPDK and sysfs use. */
static bool read_pci_address(const char *text, char *name, size_t size)
{
    const char *separators = strchr(text, ':') == strrchr(text, ':') ? ":." : "::.";
    unsigned long parts[4] = {0};
    for (size_t i = 3 - strlen(separators); i < COUNT_OF(parts); i++, separators++) {
        size_t digits = strspn(text, "0123456789abcdefABCDEF");
        if (digits == 0 || text[digits] != *separators)
            return false;
        parts[i] = strtoul(text, NULL, 16);
        text += digits + 1;
    }
    snprintf(name, size, "%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2], parts[3]);
    return true;
}

static bool resolve_pci(struct device *device, const struct testbed_port *port, struct error *error)
{
    char path[256], node[16] = "";
    snprintf(path, sizeof(path), PCI_DEVICES "/%s/numa_node", device->name);
    FILE *file = fopen(path, "r");
    if (!file)
        return origin_fail(&port->origin, "device", error,
                           "is not a PCI device of this host; `lspci -D` lists them");
    if (fgets(node, sizeof(node), file))
        device->numa_node = (int)strtol(node, NULL, 10);
    fclose(file);
    device->kind = DEVICE_PCI;
    return true;
}

static void add_default(struct device *device, const char *key, const char *value)
{
    if (!strstr(device->devargs, key))
        text_append(device->devargs, sizeof(device->devargs), ",%s%s", key, value);
}

/* By default af_packet drops frames above 2 KB, and memif corrupts what follows them. */
static void allow_jumbo_frames(struct device *device, uint32_t longest_frame_bytes)
{
    if (strncmp(device->name, "net_memif", 9) == 0)
        add_default(device, "bsize=", "16384");
    if (strncmp(device->name, "net_af_packet", 13) != 0 || strstr(device->devargs, "framesz=") ||
        strstr(device->devargs, "blocksz="))
        return;

    /* A slot also holds the kernel's header. Sixteen of them make whole pages. */
    int64_t slot_bytes = divide_up(max_i64(longest_frame_bytes, 1536) + 128, 256) * 256;
    text_append(device->devargs, sizeof(device->devargs), ",framesz=%ld,blocksz=%ld",
                (long)slot_bytes, (long)slot_bytes * 16);
    add_default(device, "framecnt=", "8192");
}

static bool is_virtual_device(const char *name)
{
    return strncmp(name, "net_", 4) == 0 || strncmp(name, "virtio_user", 11) == 0;
}

bool device_resolve(struct device *device, const struct testbed_port *port, size_t index,
                    uint32_t longest_frame_bytes, struct error *error)
{
    *device = (struct device){.kind = DEVICE_VIRTUAL, .numa_node = NO_NUMA_NODE};
    char typed[NAME_BYTES] = "", interface[NAME_BYTES + 8] = "";
    const char *arguments = port->device + strcspn(port->device, ",");
    text_append(typed, sizeof(typed), "%.*s", (int)(arguments - port->device), port->device);

    if (read_pci_address(typed, device->name, sizeof(device->name))) {
        if (!resolve_pci(device, port, error))
            return false;
    } else if (if_nametoindex(typed) != 0) {
        snprintf(device->name, sizeof(device->name), "net_af_packet_port%zu", index);
        snprintf(interface, sizeof(interface), ",iface=%s", typed);
    } else if (is_virtual_device(typed)) {
        text_copy(device->name, sizeof(device->name), typed);
    } else {
        return origin_fail(&port->origin, "device", error,
                           "is not known; allowed: a PCI address, an interface that `ip link` "
                           "lists, or a DPDK virtual device such as net_null0");
    }

    text_append(device->devargs, sizeof(device->devargs), "%s%s", device->name, interface);
    for (; *arguments; arguments++)
        if (*arguments != ' ' || arguments[-1] != ',')
            text_append(device->devargs, sizeof(device->devargs), "%c", *arguments);
    allow_jumbo_frames(device, longest_frame_bytes);
    return true;
}
