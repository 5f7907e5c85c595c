/* A filter in tcpdump's language, compiled by libpcap for one link type. */
#pragma once

#include "base/error.h"

struct filter;

/* Returns NULL on failure. */
struct filter *filter_compile(const char *text, uint32_t link_type, struct error *error);
void filter_free(struct filter *filter);

/* From any thread. */
bool filter_passes(const struct filter *filter, const uint8_t *data, uint32_t held_bytes,
                   uint32_t length);
