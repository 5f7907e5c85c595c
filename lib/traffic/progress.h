/* What a sending role and the trial's supervisor tell each other, across threads. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

struct send_progress {
    atomic_bool must_stop;   /* set by the supervisor */
    atomic_bool is_finished; /* set by the role, after `sent` */
    int64_t sent;            /* frames that an analyzer should see */
};
