/* Requests to the kernel about one network interface. */
#pragma once

#include <net/if.h>
#include <stdbool.h>

/* Fills in the request's name. Sets errno when it fails. */
bool interface_ask(const char *interface, unsigned long command, struct ifreq *request);

/* Whether all of these IFF_ flags are set. It asks nothing of a card's firmware. */
bool interface_has_flags(const char *interface, int flags);
