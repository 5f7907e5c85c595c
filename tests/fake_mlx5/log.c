/* What the fake saw, for tests to assert on. */
#include "fake.h"

#include <stdarg.h>
#include <stdlib.h>

/* So that logging each frame makes few system calls. */
#define BUFFER_BYTES (1 << 22)

static FILE *log_file;

void fake_log_open(void)
{
    static char buffer[BUFFER_BYTES];
    const char *path = getenv("FAKE_MLX5_LOG");
    log_file = path ? fopen(path, "we") : NULL;
    if (log_file)
        setvbuf(log_file, buffer, _IOFBF, sizeof(buffer));
}

void fake_log(const struct fake_port *port, const char *event, const char *fields, ...)
{
    if (!log_file)
        return;
    va_list arguments;
    va_start(arguments, fields);
    flockfile(log_file);
    fprintf(log_file, "{\"event\": \"%s\", \"port\": %ld, ", event,
            port ? (long)(port - fake.ports) : -1L);
    vfprintf(log_file, fields, arguments);
    fputs("}\n", log_file);
    funlockfile(log_file);
    va_end(arguments);
}

void fake_log_flush(void)
{
    if (log_file)
        fflush(log_file);
}

/* All that outlives a process. The map has a digit for each DSCP with an entry, or else a dash. */
void fake_log_state(const struct fake_port *port, const char *event)
{
    char map[FAKE_DSCPS + 1] = "";
    for (size_t dscp = 0; dscp < FAKE_DSCPS; dscp++)
        map[dscp] = (char)(port->has_dscp_entry[dscp] ? '0' + port->priority_of_dscp[dscp] : '-');
    fake_log(port, event,
             "\"mtu\": %ld, \"pfc\": %ld, \"global_pause\": %ld, \"cable_m\": %ld, "
             "\"dscp_map\": \"%s\"",
             port->is.mtu, port->is.pfc, port->is.global_pause, port->is.cable_m, map);
    fake_log_flush();
}
