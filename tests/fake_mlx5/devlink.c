/* Generic netlink, with devlink as its one family and enable_roce as its one parameter. */
#include "fake.h"

#include <linux/devlink.h>
#include <linux/genetlink.h>
#include <string.h>

#define DEVLINK_FAMILY 23

static const char *text_of(const struct nlmsghdr *request, uint16_t type)
{
    const struct nlattr *attribute = fake_attribute(request, GENL_HDRLEN, type);
    return attribute ? mnl_attr_get_str(attribute) : "";
}

static int answer_parameter(const struct nlmsghdr *request, struct nlmsghdr *reply)
{
    const struct fake_port *port = fake_port_at(text_of(request, DEVLINK_ATTR_DEV_NAME));
    if (!port || strcmp(text_of(request, DEVLINK_ATTR_BUS_NAME), "pci") != 0)
        return -ENODEV;
    if (!port->is.has_devlink ||
        strcmp(text_of(request, DEVLINK_ATTR_PARAM_NAME), "enable_roce") != 0)
        return -EINVAL;
    mnl_attr_put_strz(reply, DEVLINK_ATTR_BUS_NAME, "pci");
    mnl_attr_put_strz(reply, DEVLINK_ATTR_DEV_NAME, port->is.address);
    struct nlattr *parameter = mnl_attr_nest_start(reply, DEVLINK_ATTR_PARAM);
    mnl_attr_put_strz(reply, DEVLINK_ATTR_PARAM_NAME, "enable_roce");
    mnl_attr_put_u8(reply, DEVLINK_ATTR_PARAM_TYPE, MNL_TYPE_FLAG);
    struct nlattr *values = mnl_attr_nest_start(reply, DEVLINK_ATTR_PARAM_VALUES_LIST);
    struct nlattr *value = mnl_attr_nest_start(reply, DEVLINK_ATTR_PARAM_VALUE);
    mnl_attr_put_u8(reply, DEVLINK_ATTR_PARAM_VALUE_CMODE, DEVLINK_PARAM_CMODE_DRIVERINIT);
    if (port->is.roce_engine)
        mnl_attr_put(reply, DEVLINK_ATTR_PARAM_VALUE_DATA, 0, "");
    mnl_attr_nest_end(reply, value);
    mnl_attr_nest_end(reply, values);
    mnl_attr_nest_end(reply, parameter);
    return 0;
}

int fake_answer_generic(const struct nlmsghdr *request, struct nlmsghdr *reply)
{
    const struct genlmsghdr *header = mnl_nlmsg_get_payload(request);
    *(struct genlmsghdr *)mnl_nlmsg_put_extra_header(reply, sizeof(*header)) = *header;
    if (request->nlmsg_type == DEVLINK_FAMILY)
        return header->cmd == DEVLINK_CMD_PARAM_GET ? answer_parameter(request, reply)
                                                    : -EOPNOTSUPP;
    if (request->nlmsg_type != GENL_ID_CTRL || header->cmd != CTRL_CMD_GETFAMILY ||
        strcmp(text_of(request, CTRL_ATTR_FAMILY_NAME), DEVLINK_GENL_NAME) != 0)
        return -ENOENT;
    mnl_attr_put_u16(reply, CTRL_ATTR_FAMILY_ID, DEVLINK_FAMILY);
    return 0;
}
