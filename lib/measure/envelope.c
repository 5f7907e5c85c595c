#include "measure/envelope.h"

#include "measure/experiment.h"

#include <stdlib.h>

/* What an unknown switch is tried up to: the most that common switches and NICs all take. */
#define JUMBO_MTU_BYTES 9216
#define ROCE_MTU_BYTES 4200
#define LARGEST_MTU_BYTES                                                                          \
    (LONGEST_FRAME_BYTES - ETHERNET_HEADER_BYTES - VLAN_TAG_BYTES - ETHERNET_FCS_BYTES)

#define SHORTEST_FRAME_BYTES (ETHERNET_SHORTEST_BYTES + ETHERNET_FCS_BYTES)

static void add(struct bench *bench, struct load load, unsigned ring, struct rate rate)
{
    struct stream *stream = load_add_stream(bench, &bench->envelope, &load);
    stream->priority = (uint8_t)ring;
    stream->rate = rate;
}

/* One stream sets the rate for which lcores are planned. The others only ask for rings and room. */
static void add_port(struct bench *bench, size_t from, int64_t mtu_bytes)
{
    const struct rate trickle = {RATE_FRAMES, 1};
    struct load load = {from, bench_next(bench, from), bench->plain_code,
                        .frame_bytes = MIDDLING_FRAME_BYTES, .is_spread = true};
    add(bench, load, 0, (struct rate){RATE_SHARE, PPB_WHOLE});
    load.kind = LOAD_UDP;
    load.frame_bytes = load_frame_of_packet(bench, from, mtu_bytes);
    add(bench, load, 0, trickle);
    load.frame_bytes = SHORTEST_FRAME_BYTES;
    for (unsigned ring = 0; ring < PRIORITY_COUNT; ring++)
        add(bench, load, ring, trickle);
    if (bench->may_pause)
        bench->envelope.storms.items[bench->envelope.storms.count++] = (struct storm){.from = from};
}

bool envelope_build(struct bench *bench)
{
    struct trial *envelope = &bench->envelope;
    size_t most_streams = envelope->ports.count * (PRIORITY_COUNT + 2);
    envelope->seed = bench->settings.seed;
    envelope->roce_port = UDP_PORT_ROCE;
    envelope->streams.items = calloc(most_streams, sizeof(*envelope->streams.items));
    envelope->sizes.items = calloc(most_streams, sizeof(*envelope->sizes.items));
    envelope->storms.items = calloc(envelope->ports.count, sizeof(*envelope->storms.items));
    if (!envelope->streams.items || !envelope->sizes.items || !envelope->storms.items)
        return false;

    const struct policy *policy = bench->settings.policy;
    int64_t mtu_bytes =
        policy ? clamp_i64(policy->mtu_bytes, ROCE_MTU_BYTES, LARGEST_MTU_BYTES) : JUMBO_MTU_BYTES;
    for (size_t from = 0; from < envelope->ports.count; from++)
        add_port(bench, from, mtu_bytes);
    return true;
}

/* The MTU is for the checks to judge. */
void envelope_narrow(struct bench *bench)
{
    struct trial *envelope = &bench->envelope;
    envelope->streams.count = envelope->sizes.count = 0;
    for (size_t from = 0; from < envelope->ports.count; from++)
        load_add_stream(bench, envelope,
                        &(struct load){from, bench_next(bench, from), bench->plain_code,
                                       .frame_bytes = SMALL_FRAME_BYTES});
}
