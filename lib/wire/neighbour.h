/* ARP (RFC 826), neighbour discovery (RFC 4861) and echo, alike for both IP versions. */
#pragma once

#include "wire/build.h"

enum neighbour_kind { NEIGHBOUR_ASK, NEIGHBOUR_TELL, NEIGHBOUR_ECHO, NEIGHBOUR_ECHO_REPLY };

/* Enough for any message but an echo, which needs this and its data. */
#define NEIGHBOUR_FRAME_BYTES 96

struct neighbour_message {
    enum neighbour_kind kind;

    /* For a question, the destination MAC is ignored: it goes to all who might know. */
    struct frame_path path;

    /* The address that is asked for; or that is told of, with the source's MAC. */
    struct ip_address subject;

    /* An echo's identifier, sequence number and data. */
    const uint8_t *echo;
    uint32_t echo_bytes;
};

/* False for any other frame, or a damaged one. `echo` points into the data. */
bool neighbour_parse(struct neighbour_message *message, const uint8_t *data, uint32_t held_bytes);

/* Returns the frame's length. */
uint32_t neighbour_build(uint8_t *data, const struct neighbour_message *message);
