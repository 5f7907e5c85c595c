#include "trial/path_advice.h"

#include "base/text.h"
#include "trial/message.h"

static const char *likely_reason(const struct trial *trial, const struct stream *stream)
{
    const struct trial_port *from = &trial->ports.items[stream->from];
    const struct trial_port *to = &trial->ports.items[stream->to];
    bool is_v6 = stream->ip_version == 6;
    if (from->gateways[is_v6].has_mac)
        return "the gateway has no route to the receiver, filters the traffic, or has another MAC "
               "address";
    if (from->gateways[!is_v6].address.version ||
        !address_ip_within(trial_port_address(to, stream->ip_version),
                           trial_port_address(from, stream->ip_version)))
        return "the ports are in different subnets, and the sender has no `gateway` of this IP "
               "version";
    if (stream->path_state == PATH_ASTRAY)
        return "its probes reached another port, so the cables may be crossed";
    if (stream->has_vlan || to->vlan_id)
        return "the VLAN may not be allowed on both switch ports";
    return stream->path_state == PATH_RECEIVER_DEAF
               ? "the receiver heard nothing at all: its switch port may be routed, blocked by "
                 "spanning tree or in another VLAN"
               : "the switch ports may be in different VLANs, or routed";
}

bool path_advice(const struct trial *trial, const struct stream *stream, char *text, size_t size)
{
    if (stream->path_state == PATH_UNPROBED || stream->path_state == PATH_OPEN)
        return false;
    uint32_t longest_ip_bytes = 0;
    FOR_EACH(other, trial->streams) {
        if (!streams_share_path(other, stream))
            continue;
        if (other < stream)
            return false;
        longest_ip_bytes = (uint32_t)max_i64(longest_ip_bytes,
                                             stream_frame_lengths(trial, other).longest_ip_bytes);
    }
    text[0] = '\0';
    text_append(text, size, "the IPv%u path from %s to %s ", stream->ip_version,
                trial->ports.items[stream->from].name, trial->ports.items[stream->to].name);
    if (stream->vlan_id)
        text_append(text, size, "in VLAN %u ", stream->vlan_id);
    if (stream->path_state == PATH_TOO_NARROW)
        text_append(text, size,
                    "carries small packets but not those of %u bytes: raise the MTU of "
                    "the switch's ports",
                    longest_ip_bytes);
    else
        text_append(text, size, "is dead: %s", likely_reason(trial, stream));
    return true;
}
