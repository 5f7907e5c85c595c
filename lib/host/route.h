/* What the host's own routing has to do with an interface. */
#pragma once

#include "host/sysfs.h"

/* In IPv4 or IPv6, also through a bond, bridge or VLAN on top of it. */
bool interface_has_default_route(const struct host *host, const char *interface);

/* Whether the kernel routes on what arrives there for its own MAC address. */
bool interface_forwards(const struct host *host, const char *interface);
