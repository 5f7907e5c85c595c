#include "host/rights.h"

#include <stdlib.h>
#include <string.h>

bool process_has_capability(const struct host *host, unsigned capability)
{
    char status[8192];
    sysfs_text(host, status, sizeof(status), "/proc/self/status");
    const char *line = strstr(status, "CapEff:");
    return line && has_bit(strtoull(line + strlen("CapEff:"), NULL, 16), capability);
}
