#include "host/roce_engine.h"

#include "base/text.h"
#include "host/netlink.h"

#include <linux/devlink.h>
#include <linux/genetlink.h>

static struct nlmsghdr *start_request(void *buffer, uint16_t family, uint8_t command)
{
    struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
    request->nlmsg_type = family;
    *(struct genlmsghdr *)mnl_nlmsg_put_extra_header(request, sizeof(struct genlmsghdr)) =
        (struct genlmsghdr){.cmd = command, .version = 1};
    return request;
}

static int take_family(const struct nlmsghdr *reply, void *family)
{
    const struct nlattr *id = netlink_find(reply, sizeof(struct genlmsghdr), CTRL_ATTR_FAMILY_ID);
    *(uint16_t *)family = id ? mnl_attr_get_u16(id) : 0;
    return MNL_CB_OK;
}

/* A boolean parameter is true when its data attribute is there at all. */
static int take_value(const struct nlmsghdr *reply, void *engine)
{
    const struct nlattr *parameter =
        netlink_find(reply, sizeof(struct genlmsghdr), DEVLINK_ATTR_PARAM);
    const struct nlattr *value = netlink_find_nested(
        netlink_find_nested(parameter, DEVLINK_ATTR_PARAM_VALUES_LIST), DEVLINK_ATTR_PARAM_VALUE);
    if (value)
        *(enum roce_engine *)engine = netlink_find_nested(value, DEVLINK_ATTR_PARAM_VALUE_DATA)
                                          ? ROCE_ENGINE_ON
                                          : ROCE_ENGINE_OFF;
    return MNL_CB_OK;
}

static enum roce_engine ask_devlink(const struct card *card)
{
    _Alignas(struct nlmsghdr) char buffer[256] = {0};
    uint16_t family = 0;
    struct nlmsghdr *request = start_request(buffer, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
    mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, DEVLINK_GENL_NAME);
    if (netlink_ask(NETLINK_GENERIC, request, take_family, &family) != 0 || family == 0)
        return ROCE_ENGINE_UNKNOWN;

    enum roce_engine engine = ROCE_ENGINE_UNKNOWN;
    request = start_request(buffer, family, DEVLINK_CMD_PARAM_GET);
    mnl_attr_put_strz(request, DEVLINK_ATTR_BUS_NAME, "pci");
    mnl_attr_put_strz(request, DEVLINK_ATTR_DEV_NAME, card->address);
    mnl_attr_put_strz(request, DEVLINK_ATTR_PARAM_NAME, "enable_roce");
    netlink_ask(NETLINK_GENERIC, request, take_value, &engine);
    return engine;
}

enum roce_engine roce_engine_read(const struct host *host, const struct card *card)
{
    /* Both settings read as off before the reload that applies them. A running engine has GIDs. */
    char gid[SYSFS_NAME_BYTES];
    if (card->rdma_device[0] &&
        sysfs_list(host, &gid, 1, "/sys/class/infiniband/%s/ports/1/gids", card->rdma_device) > 0)
        return ROCE_ENGINE_ON;
    int64_t enabled = sysfs_number(host, "/sys/bus/pci/devices/%s/roce_enable", card->address);
    if (enabled == UNMEASURED)
        return ask_devlink(card);
    return enabled ? ROCE_ENGINE_ON : ROCE_ENGINE_OFF;
}

void roce_engine_append_remedy(const struct card *card, char *text, size_t size)
{
    text_append(text, size,
                "devlink dev param set pci/%s name enable_roce value false cmode driverinit && "
                "devlink dev reload pci/%s",
                card->address, card->address);
}
