/* The frames that keep a tester's ports reachable. They are no part of what a trial measures. */
#pragma once

#include "trial/trial.h"
#include "wire/neighbour.h"

/* LLDP; and ARP, discovery or echo that is from one of the trial's ports or for one. */
bool frame_is_control(const struct trial *trial, const uint8_t *data, uint32_t held_bytes);

bool trial_port_owns(const struct trial_port *port, const struct ip_address *address);
