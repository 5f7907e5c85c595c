/* One frame of a capture, and all that has been worked out about it. */
#pragma once

#include "capture/playlist.h"
#include "study/half.h"
#include "wire/icrc.h"
#include "wire/shape.h"
#include "wire/unwrap.h"

struct sighting {
    struct frame frame;
    struct wrapping wrapping;
    struct frame_shape shape;
    struct place place;
    const struct vantage *vantage;

    /* Of RoCE. */
    struct half_key key;
    uint64_t key_hash;
    struct half *half; /* NULL if it is not followed */
    enum icrc_state icrc;
    enum nak_kind nak;
    uint16_t ip_id, source_port;
    uint8_t hop_limit;
    bool is_plain_data; /* RoCEv2 outside VXLAN, with payload of a connection's SEND or WRITE */
    bool is_copy;       /* of a frame that the capture has shown already */
    bool is_repeat;     /* a request or READ data that was sent again */
    int64_t new_bytes;  /* of payload that the capture had not shown */
};

/* Only parses, and reads the fields that tell one frame from another. */
void sighting_read(struct sighting *sighting, const struct played *played, uint16_t roce_port);

/* The same into one that was read before, or is all zeros. It is quick if the two are alike. */
void sighting_read_anew(struct sighting *sighting, const struct played *played, uint16_t roce_port);
