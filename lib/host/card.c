#include "host/card.h"

#include "base/text.h"

#include <string.h>

#define PCI_DEVICE "/sys/bus/pci/devices/%s"
#define VENDOR_MELLANOX 0x15b3

static const struct {
    uint16_t physical_id, virtual_id;
    enum card_generation generation;
    const char *model;
} MODELS[] = {
    {0x1003, 0x1004, CARD_CONNECTX_3, "ConnectX-3"},
    {0x1007, 0, CARD_CONNECTX_3, "ConnectX-3 Pro"},
    {0x1013, 0x1014, CARD_CONNECTX_4, "ConnectX-4"},
    {0x1015, 0x1016, CARD_CONNECTX_4, "ConnectX-4 Lx"},
    {0x1017, 0x1018, CARD_CONNECTX_5, "ConnectX-5"},
    {0x1019, 0x101a, CARD_CONNECTX_5, "ConnectX-5 Ex"},
    {0x101b, 0x101c, CARD_CONNECTX_6, "ConnectX-6"},
    {0x101d, 0, CARD_CONNECTX_6_DX, "ConnectX-6 Dx"},
    {0x101f, 0, CARD_CONNECTX_6_DX, "ConnectX-6 Lx"},
    {0, 0x101e, CARD_CONNECTX_6_DX, "ConnectX-6 Dx or later"},
    {0x1021, 0, CARD_CONNECTX_7, "ConnectX-7"},
    {0x1023, 0, CARD_CONNECTX_8, "ConnectX-8"},
    {0xa2d2, 0xa2d3, CARD_CONNECTX_5, "BlueField"},
    {0xa2d6, 0, CARD_CONNECTX_6_DX, "BlueField-2"},
    {0xa2dc, 0, CARD_CONNECTX_7, "BlueField-3"},
};

bool card_read(struct card *card, const struct host *host, const char *address)
{
    *card = (struct card){.numa_node = (int)sysfs_number(host, PCI_DEVICE "/numa_node", address)};
    text_copy(card->address, sizeof(card->address), address);
    int64_t vendor = sysfs_number(host, PCI_DEVICE "/vendor", address);
    int64_t id = sysfs_number(host, PCI_DEVICE "/device", address);
    for (size_t i = 0; vendor == VENDOR_MELLANOX && id > 0 && i < COUNT_OF(MODELS); i++) {
        if (id == MODELS[i].physical_id || id == MODELS[i].virtual_id) {
            card->model = MODELS[i].model;
            card->generation = MODELS[i].generation;
            card->is_virtual_function = id == MODELS[i].virtual_id;
        }
    }
    sysfs_link_name(host, card->driver, sizeof(card->driver), PCI_DEVICE "/driver", address);
    sysfs_list(host, &card->interface, 1, PCI_DEVICE "/net", address);
    sysfs_list(host, &card->rdma_device, 1, PCI_DEVICE "/infiniband", address);
    return vendor != UNMEASURED;
}

bool card_is_handed_over(const struct card *card)
{
    return strcmp(card->driver, "vfio-pci") == 0 || strstr(card->driver, "uio") != NULL;
}

bool card_of_interface(struct card *card, const struct host *host, const char *interface)
{
    char address[SYSFS_NAME_BYTES];
    if (!sysfs_link_name(host, address, sizeof(address), "/sys/class/net/%s/device", interface) ||
        !card_read(card, host, address))
        return false;
    text_copy(card->interface, sizeof(card->interface), interface);
    return true;
}
