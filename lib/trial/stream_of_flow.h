/* The parts of a stream that follow from its flow: its marks, sizes and schedule. */
#pragma once

#include "trial/from_profile.h"

/* `stream` has its ports already, and `sender` is the first one's entry in a testbed, or NULL. */
bool stream_of_flow(struct trial *trial, struct stream *stream, const struct flow *flow,
                    const struct policy *policy, const struct testbed_port *sender,
                    struct error *error);
