#include "trial/listening.h"

#include "base/text.h"
#include "trial/port_setup.h"

#include <stdlib.h>

#define SERIES_BINS 1024

static bool is_named(const port_names *names, const char *name)
{
    FOR_EACH(given, *names)
        if (strcmp(*given, name) == 0)
            return true;
    return names->count == 0;
}

bool trial_for_listening(struct trial *trial, const struct testbed *testbed,
                         const port_names *names, struct error *error)
{
    *trial = (struct trial){.listens = true,
                            .icrc_checking = ICRC_CHECK_OFF,
                            .series_bin_ns = NS_PER_MS,
                            .series_bin_limit = SERIES_BINS};
    char known[512] = "";
    FOR_EACH(port, testbed->ports)
        text_append_item(known, sizeof(known), port->name);
    FOR_EACH(name, *names)
        if (!testbed_find(testbed, *name))
            return error_set(error, "--port: \"%s\" is not in the testbed, which has %s", *name,
                             known);
    trial->ports.items = calloc(MOST_PORTS, sizeof(*trial->ports.items));
    trial->streams.items = calloc(1, sizeof(*trial->streams.items)); /* to search, in vain */
    if (!trial->ports.items || !trial->streams.items)
        return error_no_memory(error);
    FOR_EACH(port, testbed->ports) {
        if (is_named(names, port->name)) {
            trial->ports.items[trial->ports.count] =
                trial_port_of(port->name, trial->ports.count, port, NULL);
            trial->ports.count++;
        }
    }
    return true;
}
