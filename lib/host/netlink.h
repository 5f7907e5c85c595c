/* One netlink request and its replies, through libmnl. */
#pragma once

#include "base/common.h"

#include <libmnl/libmnl.h>

#define NETLINK_BUFFER_BYTES 16384

/* Calls `take` for each reply, up to the kernel's acknowledgement. Returns 0 or an errno. */
int netlink_ask(int bus, struct nlmsghdr *request, mnl_cb_t take, void *context);

/*
 * The first attribute of a type, in a message after its header of that size or in a nest; or NULL.
 */
const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t header_bytes,
                                  uint16_t type);
const struct nlattr *netlink_find_nested(const struct nlattr *nest, uint16_t type);
