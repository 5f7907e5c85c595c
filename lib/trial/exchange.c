#include "trial/exchange.h"

static bool add_rings(struct exchange *exchange, struct port_exchange *port)
{
    size_t count = port->analyzer_count * port->generator_count;
    if (port->rings)
        return true;
    port->rings = arena_array(&exchange->arena, count, sizeof(*port->rings));
    for (size_t i = 0; port->rings && i < count; i++)
        port->rings[i].ring.capacity = EVENT_RING_EVENTS;
    return port->rings != NULL;
}

bool exchange_init(struct exchange *exchange, const struct trial *trial)
{
    if (!(exchange->streams =
              arena_array(&exchange->arena, trial->streams.count, sizeof(*exchange->streams))))
        return false;
    FOR_EACH(stream, trial->streams) {
        struct stream_exchange *shared = &exchange->streams[stream->index];
        if (stream_has_replies(stream) && (!add_rings(exchange, &exchange->ports[stream->from]) ||
                                           !add_rings(exchange, &exchange->ports[stream->to])))
            return false;
        if (stream->collective.ranks &&
            !(shared->arrived =
                  arena_array(&exchange->arena, stream->qps, sizeof(*shared->arrived))))
            return false;
    }
    return true;
}

void exchange_free(struct exchange *exchange)
{
    arena_free(&exchange->arena);
}
