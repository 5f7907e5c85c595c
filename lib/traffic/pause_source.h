/*
 * The role that sends one port's pause frames. It ends every pause with a release, also when it
 * is told to stop, and it records the largest gap that it left between frames.
 */
#pragma once

#include "port/port.h"
#include "port/role.h"
#include "traffic/progress.h"
#include "trial/trial.h"

struct pause_source;

/* Returns NULL without memory. The trial, port and progress outlive the source. */
struct pause_source *pause_source_create(const struct trial *trial, size_t port_index,
                                         struct port *port, struct send_progress *progress);
void pause_source_free(struct pause_source *source);

struct role pause_source_role(struct pause_source *source);

void pause_source_collect(const struct pause_source *source, struct result *result);
