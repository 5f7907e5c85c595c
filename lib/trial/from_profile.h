/* Turns a profile into a trial. */
#pragma once

#include "spec/policy.h"
#include "spec/testbed.h"
#include "trial/trial.h"

/* Without a policy, a priority is the DSCP divided by 8, as on an mlx5 NIC that trusts DSCP. */
struct nic_qos nic_qos_of_policy(const struct policy *policy);

/*
 * The policy gives flows their classes and the NICs their QoS. Without a testbed, any name makes a
 * port. Free the trial even on failure.
 */
bool trial_from_profile(struct trial *trial, const struct profile *profile,
                        const struct policy *policy, const struct testbed *testbed,
                        struct error *error);
