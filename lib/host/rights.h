/* What this process is allowed to do. */
#pragma once

#include "host/sysfs.h"

#include <linux/capability.h>

/* `capability` is a CAP_ number. */
bool process_has_capability(const struct host *host, unsigned capability);
