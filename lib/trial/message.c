#include "trial/message.h"

#include "wire/tag.h"

#define UDP_PORT_DISCARD 9

/* Open flows name no real memory. The middle of the address is left for a READ's sequence. */
#define REMOTE_ADDRESS UINT64_C(0x0001000000000000)
#define REMOTE_KEY 0x00001000

/* By place, and then for a message of one frame. */
static const uint8_t OPCODES[][PLACE_COUNT + 1] = {
    [OP_WRITE] = {OPCODE_WRITE_FIRST, OPCODE_WRITE_MIDDLE, OPCODE_WRITE_LAST, OPCODE_WRITE_ONLY},
    [OP_WRITE_IMMEDIATE] = {OPCODE_WRITE_FIRST, OPCODE_WRITE_MIDDLE, OPCODE_WRITE_LAST_IMMEDIATE,
                            OPCODE_WRITE_ONLY_IMMEDIATE},
    [OP_SEND] = {OPCODE_SEND_FIRST, OPCODE_SEND_MIDDLE, OPCODE_SEND_LAST, OPCODE_SEND_ONLY},
    [OP_SEND_IMMEDIATE] = {OPCODE_SEND_FIRST, OPCODE_SEND_MIDDLE, OPCODE_SEND_LAST_IMMEDIATE,
                           OPCODE_SEND_ONLY_IMMEDIATE},
    [OP_READ] = {[PLACE_COUNT] = OPCODE_READ_REQUEST},
    [OP_CNP] = {[PLACE_COUNT] = OPCODE_CNP},
    [OP_UDP] = {0},
};

static uint32_t payload_bytes(const struct stream *stream, int64_t message_bytes,
                              int64_t frame_count, enum frame_place place)
{
    if (stream->op == OP_READ || stream->op == OP_CNP)
        return 0;
    if (place != PLACE_LAST)
        return stream->mtu_bytes;
    int64_t rest_bytes = message_bytes - (frame_count - 1) * stream->mtu_bytes;

    /* Plain UDP has no PSN, so only the tag can say whose a frame is. */
    return (uint32_t)max_i64(rest_bytes, stream->op == OP_UDP ? TAG_BYTES : 0);
}

struct message_frames message_split(const struct trial *trial, const struct stream *stream,
                                    int64_t message_bytes)
{
    uint32_t pieces = (uint32_t)max_i64(1, divide_up(message_bytes, stream->mtu_bytes));
    struct message_frames frames = {.count = pieces, .psns_per_frame = 1};
    if (stream->op == OP_READ || stream->op == OP_CNP) {
        /* A READ request takes a PSN for each frame of its response. */
        frames.psns_per_frame = stream->op == OP_READ ? pieces : 0;
        frames.count = 1;
    }

    for (enum frame_place wanted = 0; wanted < PLACE_COUNT; wanted++) {
        bool is_lacking = frames.count == 1 || (frames.count == 2 && wanted == PLACE_MIDDLE);
        enum frame_place place = is_lacking ? PLACE_LAST : wanted;
        frames.at[wanted] = (struct frame_content){
            .is_roce = stream->op != OP_UDP,
            .destination_port = stream->op == OP_UDP ? UDP_PORT_DISCARD : trial->roce_port,
            .payload_bytes = payload_bytes(stream, message_bytes, frames.count, place),
            .opcode = OPCODES[stream->op][frames.count == 1 ? PLACE_COUNT : place],
            .requests_ack = place == PLACE_LAST && stream->op != OP_CNP,
            .reth_address = REMOTE_ADDRESS,
            .reth_key = REMOTE_KEY,
            .reth_length = (uint32_t)message_bytes,
        };
    }
    return frames;
}

struct length_range stream_frame_lengths(const struct trial *trial, const struct stream *stream)
{
    struct frame_path path = stream_path(trial, stream);
    struct length_range range = {.shortest = UINT32_MAX};
    for (size_t i = 0; i < stream->size_count; i++) {
        struct message_frames frames =
            message_split(trial, stream, trial->sizes.items[stream->first_size + i].bytes);
        for (size_t place = 0; place < PLACE_COUNT; place++) {
            struct frame_geometry at = frame_measure(&path, &frames.at[place]);
            range.shortest = (uint32_t)min_i64(range.shortest, at.length);
            range.longest = (uint32_t)max_i64(range.longest, at.length);
            range.longest_ip_bytes =
                (uint32_t)max_i64(range.longest_ip_bytes, at.ip_end - at.ip_at);
        }
    }
    return range;
}
