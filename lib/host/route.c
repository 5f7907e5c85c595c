#include "host/route.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MOST_UPPER_LEVELS 8
#define MOST_ATTRIBUTES 256

/* Each format reads a line's interface, and the length or mask of its destination's prefix. */
static bool table_has_default(const struct host *host, const char *table, const char *interface)
{
    char path[PATH_MAX], line[512];
    snprintf(path, sizeof(path), "%s/proc/net/%s", host->root, table);
    FILE *file = fopen(path, "r");
    bool is_found = false;
    while (file && !is_found && fgets(line, sizeof(line), file)) {
        char name[32], prefix[32];
        int fields = strcmp(table, "route") == 0
                         ? sscanf(line, "%31s %*s %*s %*s %*s %*s %*s %31s", name, prefix)
                         : sscanf(line, "%*s %31s %*s %*s %*s %*s %*s %*s %*s %31s", prefix, name);
        is_found =
            fields == 2 && strcmp(name, interface) == 0 && prefix[strspn(prefix, "0")] == '\0';
    }
    if (file)
        fclose(file);
    return is_found;
}

static bool has_default(const struct host *host, const char *interface, int level)
{
    if (table_has_default(host, "route", interface) ||
        table_has_default(host, "ipv6_route", interface))
        return true;
    char names[MOST_ATTRIBUTES][SYSFS_NAME_BYTES];
    size_t count = sysfs_list(host, names, MOST_ATTRIBUTES, "/sys/class/net/%s", interface);
    for (size_t i = 0; level < MOST_UPPER_LEVELS && i < count; i++)
        if (strncmp(names[i], "upper_", 6) == 0 && has_default(host, names[i] + 6, level + 1))
            return true;
    return false;
}

bool interface_has_default_route(const struct host *host, const char *interface)
{
    return has_default(host, interface, 0);
}
