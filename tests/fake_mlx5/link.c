/* Whether a cable has a link, and what its far end has negotiated. */
#include "fake.h"

#include <time.h>

struct fake_port *fake_peer(const struct fake_port *port)
{
    return port->is.peer < 0 ? NULL : &fake.ports[port->is.peer];
}

static bool end_is_up(const struct fake_port *port, int64_t time_ns)
{
    return time_ns >= port->trained_ns && (time_ns < fake_moment_ns(port->is.link_down_at_ns) ||
                                           time_ns >= fake_moment_ns(port->is.link_up_at_ns));
}

bool fake_has_link(const struct fake_port *port, int64_t time_ns)
{
    return fake_peer(port) && end_is_up(port, time_ns) && end_is_up(fake_peer(port), time_ns);
}

void fake_retrain(struct fake_port *port)
{
    port->trained_ns = fake_now_ns() + port->is.training_ns;
    ++*fake_counter(port, "link_down_events_phy", 0);
    fake_log(port, "retrain", "\"until_ns\": %ld", port->trained_ns);
}

uint8_t fake_pfc_mask(const struct fake_port *port, int64_t time_ns)
{
    bool has_changed = time_ns >= fake_moment_ns(port->is.dcbx_at_ns);
    return (uint8_t)(has_changed ? port->is.dcbx_pfc : port->is.pfc);
}

/* A port without a cable never gets a link, so a test need not sit through the wait for one. */
int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    FOR_EACH(port, fake)
        if (port->driver.is_started && !fake_peer(port))
            return 0;
    int failure = clock_nanosleep(CLOCK_MONOTONIC, 0, requested_time, remaining);
    if (failure)
        errno = failure;
    return failure ? -1 : 0;
}
