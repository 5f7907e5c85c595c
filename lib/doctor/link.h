/* A kernel interface's link, from sysfs and ethtool. */
#pragma once

#include "host/sysfs.h"

enum link_state { LINK_UNKNOWN, LINK_DISABLED, LINK_NO_CARRIER, LINK_UP };

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

/* A number that could not be read is UNMEASURED. */
struct link_facts {
    enum link_state state;
    int64_t speed_bps, fastest_bps, mtu_bytes;
    enum answer has_global_pause;
};

/* `interface` may be empty, and then nothing is known. */
struct link_facts link_facts_read(const struct host *host, const char *interface);

const char *link_state_name(enum link_state state); /* NULL for LINK_UNKNOWN */
