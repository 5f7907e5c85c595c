/* Whether the host itself depends on an interface. */
#pragma once

#include "host/sysfs.h"

/* In IPv4 or IPv6, also through a bond, bridge or VLAN on top of it. */
bool interface_has_default_route(const struct host *host, const char *interface);
