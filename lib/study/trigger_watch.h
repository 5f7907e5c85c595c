/* Says which triggers of the flight recorder a frame shows. */
#pragma once

#include "capture/settings.h"

struct trigger_watch;

/* For a capture with these settings, whose `trigger` then points to it. NULL without memory. */
struct trigger_watch *trigger_watch_attach(struct capture_settings *settings, uint16_t roce_port,
                                           bool is_filtered);
void trigger_watch_free(struct trigger_watch *watch);
