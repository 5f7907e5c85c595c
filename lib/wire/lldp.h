/* What a switch says of itself in LLDP (IEEE 802.1AB) and DCBX (802.1Qaz, or the older CEE). */
#pragma once

#include "base/common.h"

/* In place of a class: no limit on bandwidth. */
#define LLDP_STRICT_GROUP 15

/* Text that was not sent is empty. Bytes outside printable ASCII become question marks. */
struct lldp_neighbour {
    char system[NAME_BYTES]; /* its name, or else its chassis identifier */
    char port[NAME_BYTES], port_description[NAME_BYTES];
    bool has_pfc, is_willing;
    uint8_t pfc_priorities;
    bool has_ets;
    uint8_t class_of_priority[PRIORITY_COUNT], percent_of_class[PRIORITY_COUNT];
    uint8_t strict_classes;
    int8_t priority_of_dscp[DSCP_COUNT]; /* -1 where it names none */
    struct {
        struct lldp_application {
            const char *selector; /* a literal: ethertype, tcp, udp or port */
            uint16_t protocol;
            uint8_t priority;
        } items[16];
        size_t count;
    } applications;
};

/* False for a frame that is not LLDP, or that names no port. */
bool lldp_parse(struct lldp_neighbour *neighbour, const uint8_t *data, uint32_t held_bytes);

/* The same, for what follows the ethertype. */
bool lldp_parse_content(struct lldp_neighbour *neighbour, const uint8_t *data, uint32_t held_bytes);
