#include "traffic/station.h"

/* Bridges forget an address after minutes, or at once when their topology changes. */
#define ANNOUNCE_PERIOD_NS (5 * NS_PER_SECOND)
#define VLAN_COUNT 4096

struct neighbour_message station_message(const struct station *station, enum neighbour_kind kind,
                                         unsigned ip_version)
{
    const struct trial_port *own = &station->trial->ports.items[station->port_index];
    return (struct neighbour_message){
        .kind = kind,
        .path = {.source_mac = own->mac,
                 .source_ip = *trial_port_address(own, ip_version),
                 .has_vlan = own->vlan_id != 0,
                 .vlan_id = own->vlan_id},
    };
}

void station_send(struct station *station, const struct neighbour_message *message)
{
    struct port *port = station->port;
    struct port_burst burst;
    if (NEIGHBOUR_FRAME_BYTES + message->echo_bytes > port->buffer_bytes ||
        !port->operations->allocate(port, &burst, 1))
        return;
    burst.length[0] = neighbour_build(burst.data[0], message);
    if (port->operations->send(port, PORT_CONTROL_QUEUE, &burst, 0, 1) == 0)
        port->operations->release(port, burst.buffer, 1);
}

/* Asking for one's own address is ARP's way to announce it (RFC 5227). */
void station_announce(struct station *station)
{
    struct neighbour_message message = station_message(station, NEIGHBOUR_ASK, 4);
    message.subject = message.path.source_ip;
    station_send(station, &message);

    bool is_announced[VLAN_COUNT] = {false};
    is_announced[message.path.vlan_id] = true;
    FOR_EACH(stream, station->trial->streams) {
        bool is_ours = stream->from == station->port_index || stream->to == station->port_index;
        if (!is_ours || !stream->has_vlan || is_announced[stream->vlan_id])
            continue;
        is_announced[stream->vlan_id] = true;
        message.path.has_vlan = true;
        message.path.vlan_id = stream->vlan_id;
        station_send(station, &message);
    }
}

static void answer(struct station *station, const struct neighbour_message *question,
                   enum neighbour_kind kind)
{
    struct neighbour_message reply =
        station_message(station, kind, question->path.source_ip.version);
    reply.path.destination_mac = question->path.source_mac;
    reply.path.destination_ip = question->path.source_ip;
    reply.path.has_vlan = question->path.has_vlan;
    reply.path.vlan_id = question->path.vlan_id;
    reply.subject = question->subject;
    reply.echo = question->echo;
    reply.echo_bytes = question->echo_bytes;
    station_send(station, &reply);
}

void station_handle(struct station *station, const uint8_t *data, uint32_t held_bytes)
{
    const struct trial_port *own = &station->trial->ports.items[station->port_index];
    struct lldp_neighbour neighbour;
    struct neighbour_message message;
    if (lldp_parse(&neighbour, data, held_bytes))
        station->neighbour = neighbour;
    else if (!neighbour_parse(&message, data, held_bytes) ||
             trial_port_owns(own, &message.path.source_ip))
        return;
    else if (message.kind == NEIGHBOUR_ASK && trial_port_owns(own, &message.subject))
        answer(station, &message, NEIGHBOUR_TELL);
    else if (message.kind == NEIGHBOUR_ECHO && trial_port_owns(own, &message.path.destination_ip))
        answer(station, &message, NEIGHBOUR_ECHO_REPLY);
}

/* It only runs on a real clock, which polls it all the time, so it gives no deadline. */
static int64_t poll_station(void *state, int64_t now_ns)
{
    struct station *station = state;
    for (struct inbox *inbox = station->inboxes; inbox < station->inboxes + station->inbox_count;
         inbox++) {
        size_t position;
        if (ring_filled(&inbox->ring, &position) == 0)
            continue;
        const struct letter *letter = &inbox->letters[ring_slot(&inbox->ring, position)];
        station_handle(station, letter->data, letter->length);
        ring_read_to(&inbox->ring, position + 1);
    }
    if (now_ns >= station->announce_ns + ANNOUNCE_PERIOD_NS) {
        station->announce_ns = now_ns;
        station_announce(station);
    }
    return TIME_NEVER;
}

struct role station_role(struct station *station)
{
    return (struct role){station, poll_station};
}
