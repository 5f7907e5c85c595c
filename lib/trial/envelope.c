#include "trial/envelope.h"

#include <stdlib.h>

#define GROW(list, more)                                                                           \
    grow((void **)&(list).items, (list).count + (more) + 1, sizeof(*(list).items))

static bool grow(void **items, size_t count, size_t item_bytes)
{
    void *grown = reallocarray(*items, count, item_bytes);
    *items = grown ? grown : *items;
    return grown != NULL;
}

bool trial_envelop(struct trial *envelope, const struct trial *trial)
{
    if (!GROW(envelope->ports, trial->ports.count) ||
        !GROW(envelope->streams, trial->streams.count) ||
        !GROW(envelope->sizes, trial->sizes.count) || !GROW(envelope->storms, trial->storms.count))
        return false;
    envelope->seed = trial->seed;
    envelope->roce_port = envelope->roce_port == UDP_PORT_ROCE ? UDP_PORT_ROCE : trial->roce_port;
    for (; envelope->ports.count < trial->ports.count; envelope->ports.count++)
        envelope->ports.items[envelope->ports.count] = trial->ports.items[envelope->ports.count];
    FOR_EACH(stream, trial->streams) {
        struct stream *copy = &envelope->streams.items[envelope->streams.count];
        *copy = *stream;
        copy->index = envelope->streams.count++;
        copy->first_size += envelope->sizes.count;
    }
    FOR_EACH(size, trial->sizes)
        envelope->sizes.items[envelope->sizes.count++] = *size;
    FOR_EACH(storm, trial->storms)
        envelope->storms.items[envelope->storms.count++] = *storm;
    return true;
}

void trial_inherit_paths(struct trial *trial, const struct trial *envelope, size_t first_stream)
{
    for (size_t i = 0; i < trial->ports.count; i++)
        memcpy(trial->ports.items[i].gateways, envelope->ports.items[i].gateways,
               sizeof(trial->ports.items[i].gateways));
    FOR_EACH(stream, trial->streams)
        stream->path_state = envelope->streams.items[first_stream + stream->index].path_state;
}
