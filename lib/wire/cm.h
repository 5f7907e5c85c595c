/* The connection manager's messages, which say which two QPs belong together. */
#pragma once

#include "wire/parse.h"

#define CM_QPN 1

enum cm_kind { CM_REQUEST = 0x10, CM_REPLY = 0x13, CM_DISCONNECT = 0x15 };

struct cm_message {
    enum cm_kind kind;
    uint32_t requester_id; /* the same in a request and in its reply */
    uint32_t qpn;          /* the sender's; but the receiver's in a disconnection */
    uint32_t mtu_bytes;    /* of a request; 0 if that is cut off */
};

/* False for any other frame or message, and for one that is cut off before its QP. */
bool cm_parse(struct cm_message *message, const struct frame *frame);
