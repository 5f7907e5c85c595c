#include "wire/opcode.h"

enum { RC = TRANSPORT_RC, UC = TRANSPORT_UC, RD = TRANSPORT_RD, UD = TRANSPORT_UD };
enum { XRC = TRANSPORT_XRC };

enum {
    RETH_BYTES = 16,
    AETH_BYTES = 4,
    DETH_BYTES = 8,
    RDETH_BYTES = 4,
    XRCETH_BYTES = 4,
    FETH_BYTES = 4,
    IMMEDIATE_BYTES = 4,
    IETH_BYTES = 4,
    ATOMIC_BYTES = 28,
    ATOMIC_ACK_BYTES = 8,
    CNP_RESERVED_BYTES = 16,
};

#define CONNECTED (1 << RC | 1 << UC | 1 << RD | 1 << XRC)
#define RELIABLE (1 << RC | 1 << RD | 1 << XRC)
#define RC_AND_XRC (1 << RC | 1 << XRC)

/* Headers come in the order of these members. */
static const struct operation {
    uint8_t transports;
    uint8_t leading_bytes;
    bool reth, aeth;
    uint8_t trailing_bytes;
    bool payload, response;
} OPERATIONS[32] = {
    [OPCODE_SEND_FIRST] = {CONNECTED, .payload = true},
    [OPCODE_SEND_MIDDLE] = {CONNECTED, .payload = true},
    [OPCODE_SEND_LAST] = {CONNECTED, .payload = true},
    [OPCODE_SEND_LAST_IMMEDIATE] = {CONNECTED, .trailing_bytes = IMMEDIATE_BYTES, .payload = true},
    [OPCODE_SEND_ONLY] = {CONNECTED | 1 << UD, .payload = true},
    [OPCODE_SEND_ONLY_IMMEDIATE] = {CONNECTED | 1 << UD, .trailing_bytes = IMMEDIATE_BYTES,
                                    .payload = true},
    [OPCODE_WRITE_FIRST] = {CONNECTED, .reth = true, .payload = true},
    [OPCODE_WRITE_MIDDLE] = {CONNECTED, .payload = true},
    [OPCODE_WRITE_LAST] = {CONNECTED, .payload = true},
    [OPCODE_WRITE_LAST_IMMEDIATE] = {CONNECTED, .trailing_bytes = IMMEDIATE_BYTES, .payload = true},
    [OPCODE_WRITE_ONLY] = {CONNECTED, .reth = true, .payload = true},
    [OPCODE_WRITE_ONLY_IMMEDIATE] = {CONNECTED, .reth = true, .trailing_bytes = IMMEDIATE_BYTES,
                                     .payload = true},
    [OPCODE_READ_REQUEST] = {RELIABLE, .reth = true},
    [OPCODE_READ_RESPONSE_FIRST] = {RELIABLE, .aeth = true, .payload = true, .response = true},
    [OPCODE_READ_RESPONSE_MIDDLE] = {RELIABLE, .payload = true, .response = true},
    [OPCODE_READ_RESPONSE_LAST] = {RELIABLE, .aeth = true, .payload = true, .response = true},
    [OPCODE_READ_RESPONSE_ONLY] = {RELIABLE, .aeth = true, .payload = true, .response = true},
    [OPCODE_ACKNOWLEDGE] = {RELIABLE, .aeth = true, .response = true},
    [OPCODE_ATOMIC_ACKNOWLEDGE] = {RELIABLE, .aeth = true, .trailing_bytes = ATOMIC_ACK_BYTES,
                                   .response = true},
    [OPCODE_COMPARE_SWAP] = {RELIABLE, .trailing_bytes = ATOMIC_BYTES},
    [OPCODE_FETCH_ADD] = {RELIABLE, .trailing_bytes = ATOMIC_BYTES},
    [OPCODE_RESYNC] = {.transports = 1 << RD},
    [OPCODE_SEND_LAST_INVALIDATE] = {RC_AND_XRC, .trailing_bytes = IETH_BYTES, .payload = true},
    [OPCODE_SEND_ONLY_INVALIDATE] = {RC_AND_XRC, .trailing_bytes = IETH_BYTES, .payload = true},
    [OPCODE_FLUSH] = {RC_AND_XRC, .leading_bytes = FETH_BYTES, .reth = true},
    [OPCODE_ATOMIC_WRITE] = {RC_AND_XRC, .reth = true, .payload = true},
};

static int transport_header_bytes(unsigned transport, bool is_response)
{
    switch (transport) {
    case RD:
        return RDETH_BYTES + (is_response ? 0 : DETH_BYTES);
    case UD:
        return DETH_BYTES;
    case XRC:
        return is_response ? 0 : XRCETH_BYTES;
    default:
        return 0;
    }
}

static struct opcode_layout work_out(uint8_t opcode)
{
    struct opcode_layout layout = {.reth_at = -1, .aeth_at = -1};
    unsigned transport = opcode_transport(opcode);
    const struct operation *operation = &OPERATIONS[opcode_operation(opcode)];
    if (!has_bit(operation->transports, transport)) {
        layout.known = opcode == OPCODE_CNP;
        layout.extension_bytes = layout.known ? CNP_RESERVED_BYTES : 0;
        return layout;
    }

    int at = transport_header_bytes(transport, operation->response) + operation->leading_bytes;
    if (operation->reth) {
        layout.reth_at = (int8_t)at;
        at += RETH_BYTES;
    }
    if (operation->aeth) {
        layout.aeth_at = (int8_t)at;
        at += AETH_BYTES;
    }
    layout.extension_bytes = (uint8_t)(at + operation->trailing_bytes);
    layout.known = true;
    layout.has_payload = operation->payload;
    layout.is_response = operation->response;
    return layout;
}

/* Every frame needs one, so they are worked out once, before any thread starts. */
static struct opcode_layout layouts[UINT8_MAX + 1];

__attribute__((constructor)) static void work_out_all(void)
{
    for (unsigned opcode = 0; opcode < COUNT_OF(layouts); opcode++)
        layouts[opcode] = work_out((uint8_t)opcode);
}

struct opcode_layout opcode_layout(uint8_t opcode)
{
    return layouts[opcode];
}

/* The codes run 10, 20, 30, 40, 60, 80, 120 us and so on, and 0 stands for 32. */
int64_t aeth_wait_ns(uint8_t syndrome)
{
    unsigned code = syndrome & 0x1f ? syndrome & 0x1f : 32;
    return code == 1 ? 10 * NS_PER_US : (2 + code % 2) * (5 * NS_PER_US << code / 2);
}
