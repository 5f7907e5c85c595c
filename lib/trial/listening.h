/* The trial of a capture, in which a testbed's ports only listen. */
#pragma once

#include "spec/testbed.h"
#include "trial/trial.h"

typedef LIST_OF(const char *) port_names;

/* Without names it has every port. Its duration, MTU and RoCE port are the caller's to set. */
bool trial_for_listening(struct trial *trial, const struct testbed *testbed,
                         const port_names *names, struct error *error);
