/* What a switch says of itself in LLDP (IEEE 802.1AB) and DCBX (802.1Qaz). */
#pragma once

#include "base/common.h"

/* Text that was not sent is empty. Bytes outside printable ASCII become question marks. */
struct lldp_neighbour {
    char system[NAME_BYTES]; /* its name, or else its chassis identifier */
    char port[NAME_BYTES], port_description[NAME_BYTES];
    bool has_pfc, is_willing;
    uint8_t pfc_priorities;
    bool has_ets;
    uint8_t class_of_priority[PRIORITY_COUNT], percent_of_class[PRIORITY_COUNT];
    int8_t priority_of_dscp[DSCP_COUNT]; /* -1 where it names none */
};

/* False for a frame that is not LLDP, or that names no port. */
bool lldp_parse(struct lldp_neighbour *neighbour, const uint8_t *data, uint32_t held_bytes);
