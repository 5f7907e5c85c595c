#include "fabric/stall.h"

static int64_t poll_unless_stalled(void *state, int64_t now_ns)
{
    const struct stalling_role *self = state;
    int64_t phase_ns = (*self->start_host_ns + now_ns) % self->faults->stall_every_ns;
    if (phase_ns < self->faults->stall_ns)
        return now_ns + self->faults->stall_ns - phase_ns;
    return self->role.poll(self->role.state, now_ns);
}

struct role stalling_role(struct stalling_role *stalling)
{
    return (struct role){stalling, poll_unless_stalled};
}
