#include "wire/cm.h"

/* A management datagram's header, and then places in its data. */
enum {
    CLASS_AT = 1,
    CLASS_CM = 7,
    KIND_AT = 16,
    HEADER_BYTES = 24,

    REQUEST_QPN_AT = 32,
    REQUEST_MTU_AT = 50,
    REPLY_REMOTE_ID_AT = 4,
    REPLY_QPN_AT = 12,
    DISCONNECT_QPN_AT = 8,
};

/* The codes 1 to 5 are 256 to 4,096 bytes. */
static uint32_t mtu_bytes_of(unsigned code)
{
    return code >= 1 && code <= 5 ? 128U << code : 0;
}

bool cm_parse(struct cm_message *message, const struct frame *frame)
{
    int64_t data_bytes =
        min_i64((int64_t)frame->held_bytes - frame->payload_at, frame->payload_bytes) -
        HEADER_BYTES;
    if (frame->qpn != CM_QPN || data_bytes < 0 ||
        frame->data[frame->payload_at + CLASS_AT] != CLASS_CM)
        return false;
    const uint8_t *data = frame->data + frame->payload_at + HEADER_BYTES;
    unsigned kind = load_be16(frame->data + frame->payload_at + KIND_AT);
    uint32_t qpn_at = kind == CM_REQUEST      ? REQUEST_QPN_AT
                      : kind == CM_REPLY      ? REPLY_QPN_AT
                      : kind == CM_DISCONNECT ? DISCONNECT_QPN_AT
                                              : 0;
    if (qpn_at == 0 || qpn_at + 4 > data_bytes)
        return false;
    bool has_mtu = kind == CM_REQUEST && REQUEST_MTU_AT < data_bytes;
    *message = (struct cm_message){
        .kind = (enum cm_kind)kind,
        .requester_id = load_be32(data + (kind == CM_REPLY ? REPLY_REMOTE_ID_AT : 0)),
        .qpn = load_be32(data + qpn_at) >> 8,
        .mtu_bytes = has_mtu ? mtu_bytes_of(data[REQUEST_MTU_AT] >> 4) : 0,
    };
    return true;
}
