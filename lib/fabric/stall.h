/* A role whose lcore loses its CPU now and then, as on a host that is not tuned. */
#pragma once

#include "port/role.h"
#include "spec/switch_model.h"

struct stalling_role {
    struct role role;
    const struct tester_faults *faults;
    const int64_t *start_host_ns; /* of the trial, since stalls keep to the host's clock */
};

struct role stalling_role(struct stalling_role *stalling);
