/* What each InfiniBand transport opcode carries after the Base Transport Header. */
#pragma once

#include "base/common.h"

/* The reliable-connection opcodes. Other transports add their base to these. */
enum opcode {
    OPCODE_SEND_FIRST = 0x00,
    OPCODE_SEND_MIDDLE = 0x01,
    OPCODE_SEND_LAST = 0x02,
    OPCODE_SEND_LAST_IMMEDIATE = 0x03,
    OPCODE_SEND_ONLY = 0x04,
    OPCODE_SEND_ONLY_IMMEDIATE = 0x05,
    OPCODE_WRITE_FIRST = 0x06,
    OPCODE_WRITE_MIDDLE = 0x07,
    OPCODE_WRITE_LAST = 0x08,
    OPCODE_WRITE_LAST_IMMEDIATE = 0x09,
    OPCODE_WRITE_ONLY = 0x0a,
    OPCODE_WRITE_ONLY_IMMEDIATE = 0x0b,
    OPCODE_READ_REQUEST = 0x0c,
    OPCODE_READ_RESPONSE_FIRST = 0x0d,
    OPCODE_READ_RESPONSE_MIDDLE = 0x0e,
    OPCODE_READ_RESPONSE_LAST = 0x0f,
    OPCODE_READ_RESPONSE_ONLY = 0x10,
    OPCODE_ACKNOWLEDGE = 0x11,
    OPCODE_ATOMIC_ACKNOWLEDGE = 0x12,
    OPCODE_COMPARE_SWAP = 0x13,
    OPCODE_FETCH_ADD = 0x14,
    OPCODE_RESYNC = 0x15, /* reliable datagram only */
    OPCODE_SEND_LAST_INVALIDATE = 0x16,
    OPCODE_SEND_ONLY_INVALIDATE = 0x17,
    OPCODE_FLUSH = 0x1c,
    OPCODE_ATOMIC_WRITE = 0x1d,
    OPCODE_CNP = 0x81,
};

/* NVIDIA's dynamically connected transport uses the opcodes of reliable datagrams. */
enum transport {
    TRANSPORT_RC,
    TRANSPORT_UC,
    TRANSPORT_RD,
    TRANSPORT_UD,
    TRANSPORT_CNP,
    TRANSPORT_XRC
};

static inline enum transport opcode_transport(uint8_t opcode)
{
    return (enum transport)(opcode >> 5);
}

/* Its reliable-connection counterpart. */
static inline enum opcode opcode_operation(uint8_t opcode)
{
    return (enum opcode)(opcode & 0x1f);
}

/* Aligned, so that it is moved as one word. */
struct opcode_layout {
    _Alignas(8) bool known;
    bool has_payload;
    bool is_response;
    uint8_t extension_bytes;
    int8_t reth_at, aeth_at; /* from the end of the BTH; -1 where there is none */
};

/* An opcode that no transport defines has no extensions, and `known` is false. */
struct opcode_layout opcode_layout(uint8_t opcode);

enum syndrome {
    SYNDROME_ACK = 0x1f, /* with no limit on credits */
    SYNDROME_SEQUENCE_NAK = 0x60,
    SYNDROME_INVALID_REQUEST_NAK = 0x61,
};

/* How long a receiver-not-ready NAK asks its sender to wait. */
int64_t aeth_wait_ns(uint8_t syndrome);

/* Where a SEND's, WRITE's or READ response's frame stands in its message. */
static inline bool opcode_starts_message(uint8_t opcode)
{
    return opcode <= OPCODE_READ_RESPONSE_ONLY &&
           has_bit(1 << OPCODE_SEND_FIRST | 1 << OPCODE_SEND_ONLY |
                       1 << OPCODE_SEND_ONLY_IMMEDIATE | 1 << OPCODE_WRITE_FIRST |
                       1 << OPCODE_WRITE_ONLY | 1 << OPCODE_WRITE_ONLY_IMMEDIATE |
                       1 << OPCODE_READ_RESPONSE_FIRST | 1 << OPCODE_READ_RESPONSE_ONLY,
                   opcode);
}

static inline bool opcode_ends_message(uint8_t opcode)
{
    return opcode <= OPCODE_READ_RESPONSE_ONLY &&
           !has_bit(1 << OPCODE_SEND_FIRST | 1 << OPCODE_SEND_MIDDLE | 1 << OPCODE_WRITE_FIRST |
                        1 << OPCODE_WRITE_MIDDLE | 1 << OPCODE_READ_RESPONSE_FIRST |
                        1 << OPCODE_READ_RESPONSE_MIDDLE,
                    opcode);
}

static inline bool opcode_is_read_response(uint8_t opcode)
{
    return opcode >= OPCODE_READ_RESPONSE_FIRST && opcode <= OPCODE_READ_RESPONSE_ONLY;
}

/* A NAK other than receiver-not-ready. */
static inline bool aeth_is_nak(uint8_t syndrome)
{
    return (syndrome & 0x60) == 0x60;
}

enum nak_kind {
    NAK_SEQUENCE,
    NAK_INVALID_REQUEST,
    NAK_REMOTE_ACCESS,
    NAK_REMOTE_OPERATION,
    NAK_OTHER,
    NAK_NOT_READY,
    NAK_KIND_COUNT,
    NAK_NONE = NAK_KIND_COUNT,
};

static inline enum nak_kind aeth_nak_kind(uint8_t syndrome)
{
    if (aeth_is_nak(syndrome))
        return (enum nak_kind)min_i64(syndrome & 0x1f, NAK_OTHER);
    return (syndrome & 0x60) == 0x20 ? NAK_NOT_READY : NAK_NONE;
}
