#include "doctor/machine.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NODES "/sys/devices/system/node"

static void parse_cpu_list(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    text += strspn(text, " \t");
    while (isdigit((unsigned char)*text)) {
        char *end;
        size_t first = strtoul(text, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
        text = end + (*end == ',');
    }
}

bool machine_usable_cpus(const struct host *host, cpu_set_t *cpus)
{
    static const char key[] = "Cpus_allowed_list:";
    char text[8192];
    cpu_set_t allowed;
    sysfs_text(host, text, sizeof(text), "/sys/devices/system/cpu/online");
    parse_cpu_list(text, cpus);

    /* The allowed ones include those that are offline, or that could be plugged in. */
    sysfs_text(host, text, sizeof(text), "/proc/self/status");
    const char *line = strstr(text, key);
    if (line) {
        parse_cpu_list(line + strlen(key), &allowed);
        CPU_AND(cpus, cpus, &allowed);
    }
    return CPU_COUNT(cpus) > 0;
}

bool machine_node_cpus(const struct host *host, int node, cpu_set_t *cpus)
{
    char text[4096];
    bool is_read = sysfs_text(host, text, sizeof(text), NODES "/node%d/cpulist", node);
    parse_cpu_list(text, cpus);
    return is_read;
}

size_t machine_node_count(const struct host *host)
{
    char names[128][SYSFS_NAME_BYTES];
    size_t count = 0;
    for (size_t i = sysfs_list(host, names, COUNT_OF(names), NODES); i-- > 0;)
        count += strncmp(names[i], "node", 4) == 0;
    return count;
}

static void name_pools_folder(int node, char *folder, size_t size)
{
    text_copy(folder, size, node < 0 ? "/sys/kernel/mm/hugepages" : "");
    if (node >= 0)
        text_append(folder, size, NODES "/node%d/hugepages", node);
}

void machine_small_hugepage_folder(int node, char *folder, size_t size)
{
    name_pools_folder(node, folder, size);
    text_append(folder, size, "/hugepages-2048kB");
}

int64_t machine_free_hugepage_bytes(const struct host *host, int node)
{
    char folder[128], pools[16][SYSFS_NAME_BYTES];
    name_pools_folder(node, folder, sizeof(folder));
    int64_t free_bytes = UNMEASURED;
    for (size_t i = sysfs_list(host, pools, COUNT_OF(pools), "%s", folder); i-- > 0;) {
        const char *size_kib = strchr(pools[i], '-');
        int64_t pages = sysfs_number(host, "%s/%s/free_hugepages", folder, pools[i]);
        if (size_kib && pages >= 0 && pages <= INT32_MAX)
            free_bytes = max_i64(free_bytes, 0) + pages * strtol(size_kib + 1, NULL, 10) * KIB;
    }
    return free_bytes;
}

struct cpu_ranges format_cpus(const cpu_set_t *cpus)
{
    struct cpu_ranges list = {""};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        if (strlen(list.text) + sizeof(",1000-1023") > sizeof(list.text))
            break; /* between ranges, so that it is still a list */
        text_append(list.text, sizeof(list.text), "%s%zu", list.text[0] ? "," : "", first);
        if (cpu > first)
            text_append(list.text, sizeof(list.text), "-%zu", cpu);
    }
    return list;
}
