#include "doctor/survey.h"

#include "base/text.h"
#include "host/device.h"
#include "host/route.h"

#include <stdlib.h>
#include <string.h>

#define PCI_DEVICES "/sys/bus/pci/devices"
#define PCI_DEVICE PCI_DEVICES "/%s"
#define MOST_PCI_DEVICES 8192
#define PCI_CLASS_NETWORK 0x02

bool port_is_ethernet_mlx5(const struct surveyed_port *port)
{
    return card_is_mlx5(&port->card) && !port->infiniband_ports &&
           strcmp(port->card.driver, "mlx5_core") == 0;
}

/* An mlx5 function has one port, and a ConnectX-3 up to two. */
static void read_link_layers(struct surveyed_port *port, const struct host *host)
{
    for (unsigned number = 1; port->card.rdma_device[0] && number <= 2; number++) {
        char layer[32];
        sysfs_text(host, layer, sizeof(layer), "/sys/class/infiniband/%s/ports/%u/link_layer",
                   port->card.rdma_device, number);
        bool is_infiniband = strcmp(layer, "InfiniBand") == 0;
        port->infiniband_ports |= is_infiniband << number;
        port->knows_link_layer |= is_infiniband || strcmp(layer, "Ethernet") == 0;
    }
}

static enum port_use guess_use(const struct host *host, const struct card *card)
{
    char parent[SYSFS_NAME_BYTES];
    if (!card->model)
        return USE_OTHER_MAKER;
    return sysfs_link_name(host, parent, sizeof(parent), PCI_DEVICE "/physfn", card->address)
               ? USE_SPARE_FUNCTION
               : USE_FABRIC;
}

static void set_management_ports_aside(struct survey *survey)
{
    bool has_other_link = false;
    FOR_EACH(port, survey->ports)
        has_other_link |= port->use == USE_FABRIC && port_is_ethernet_mlx5(port) &&
                          port->link.state == LINK_UP && !port->has_default_route;
    FOR_EACH(port, survey->ports)
        if (has_other_link && port->use == USE_FABRIC && port->has_default_route)
            port->use = USE_MANAGEMENT;
}

static void read_mlx5_settings(struct surveyed_port *port, const struct host *host)
{
    struct dcb_state state;
    struct error ignored;
    port->roce_engine = roce_engine_read(host, &port->card);
    port->has_qos = port->card.interface[0] && dcb_read(port->card.interface, &state, &ignored);
    if (port->has_qos)
        port->qos = state.qos;
}

static void add_port(struct survey *survey, const struct card *card,
                     const struct testbed_port *wired, bool is_named_by_address)
{
    const struct host *host = &survey->host;
    struct surveyed_port *port = &survey->ports.items[survey->ports.count++];
    *port = (struct surveyed_port){
        .wired = wired,
        .card = *card,
        .use = wired ? USE_FABRIC : guess_use(host, card),
        .is_pci_port = card_is_mlx5(card) || is_named_by_address,
        .link = link_facts_read(host, card->interface),
        .has_default_route =
            card->interface[0] && interface_has_default_route(host, card->interface),
    };
    text_copy(port->label, sizeof(port->label),
              card->interface[0] ? card->interface : card->address);
    if (card->interface[0] && card->address[0])
        text_append(port->label, sizeof(port->label), " (%s)", card->address);
    if (card->address[0])
        slot_read(&port->slot, host, card->address);
    read_link_layers(port, host);
    if (port_is_ethernet_mlx5(port))
        read_mlx5_settings(port, host);
}

/* A virtio card keeps its netdev one folder further down. */
static void find_virtio_interface(struct card *card, const struct host *host)
{
    char names[128][SYSFS_NAME_BYTES];
    size_t count = sysfs_list(host, names, COUNT_OF(names), PCI_DEVICE, card->address);
    for (size_t i = 0; i < count && !card->interface[0]; i++)
        if (strncmp(names[i], "virtio", 6) == 0)
            sysfs_list(host, &card->interface, 1, PCI_DEVICE "/%s/net", card->address, names[i]);
}

static bool add_all_cards(struct survey *survey, struct error *error)
{
    const struct host *host = &survey->host;
    char(*addresses)[SYSFS_NAME_BYTES] = calloc(MOST_PCI_DEVICES, sizeof(*addresses));
    size_t count = addresses ? sysfs_list(host, addresses, MOST_PCI_DEVICES, PCI_DEVICES) : 0;
    survey->ports.items = calloc(count + 1, sizeof(*survey->ports.items));
    bool has_memory = addresses && survey->ports.items;
    for (size_t i = 0; has_memory && i < count; i++) {
        struct card card;
        int64_t class = sysfs_number(host, PCI_DEVICE "/class", addresses[i]);
        if (!card_read(&card, host, addresses[i]) ||
            (!card.model && (class < 0 || class >> 16 != PCI_CLASS_NETWORK)))
            continue;
        find_virtio_interface(&card, host);
        add_port(survey, &card, NULL, false);
    }
    free((void *)addresses);
    set_management_ports_aside(survey);
    return has_memory || error_no_memory(error);
}

/* A virtual device borrows its interface as it is, even an mlx5's. */
static void add_interface(struct survey *survey, const char *interface, bool is_borrowed,
                          const struct testbed_port *wired)
{
    struct card card;
    if (is_borrowed || !card_of_interface(&card, &survey->host, interface))
        card = (struct card){.numa_node = NO_NUMA_NODE};
    text_copy(card.interface, sizeof(card.interface), interface);
    add_port(survey, &card, wired, false);
}

/* Sysfs is asked first, since a copy of it has interfaces that this kernel does not know. */
static bool add_wired_port(struct survey *survey, const struct testbed_port *wired,
                           struct error *error)
{
    struct device device;
    char typed[SYSFS_NAME_BYTES] = "";
    text_append(typed, sizeof(typed), "%.*s", (int)strcspn(wired->device, ","), wired->device);
    if (sysfs_number(&survey->host, "/sys/class/net/%s/mtu", typed) != UNMEASURED)
        add_interface(survey, typed, false, wired);
    else if (!device_identify(&device, &survey->host, wired, 0, error))
        return false;
    else if (device.kind == DEVICE_PCI)
        add_port(survey, &device.card, wired, true);
    else if (device.interface[0])
        add_interface(survey, device.interface, true, wired);
    return true;
}

bool survey_take(struct survey *survey, const struct host *host, const struct testbed *testbed,
                 struct error *error)
{
    *survey = (struct survey){
        .host = *host,
        .testbed = testbed,
        .node_count = machine_node_count(host),
        .free_hugepage_bytes = machine_free_hugepage_bytes(host, NO_NUMA_NODE),
    };
    machine_usable_cpus(host, &survey->cpus);
    if (!testbed)
        return add_all_cards(survey, error);
    survey->ports.items = calloc(testbed->ports.count + 1, sizeof(*survey->ports.items));
    if (!survey->ports.items)
        return error_no_memory(error);
    FOR_EACH(wired, testbed->ports)
        if (!add_wired_port(survey, wired, error))
            return false;
    return true;
}

void survey_free(struct survey *survey)
{
    free(survey->ports.items);
    *survey = (struct survey){0};
}

const struct surveyed_port *survey_find(const struct survey *survey,
                                        const struct testbed_port *wired)
{
    FOR_EACH(port, survey->ports)
        if (port->wired == wired)
            return port;
    return NULL;
}
