/* Takes frames from a kernel interface or an RDMA sniffer device, through libpcap. */
#pragma once

#include "capture/capture.h"

#include <stdatomic.h>

struct sniffer;

struct sniffer_watch {
    const atomic_int *interruptions;
    void (*show_progress)(void *context, int64_t elapsed_ns, int64_t duration_ns);
    void *context;
};

/* `filter` may be NULL. Returns NULL on failure. */
struct sniffer *sniffer_open(const char *name, uint32_t snap_bytes, const char *filter,
                             struct error *error);
void sniffer_close(struct sniffer *sniffer);

uint32_t sniffer_link_type(const struct sniffer *sniffer);

/* Until the time is up, the capture is over or an interruption comes. It sets the time that it
 * took. */
bool sniffer_run(struct sniffer *sniffer, struct capture *capture, int64_t *duration_ns,
                 const struct sniffer_watch *watch, struct error *error);
