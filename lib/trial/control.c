#include "trial/control.h"

bool trial_port_owns(const struct trial_port *port, const struct ip_address *address)
{
    return address_ip_equal(trial_port_address(port, address->version), address);
}

bool frame_is_control(const struct trial *trial, const uint8_t *data, uint32_t held_bytes)
{
    if (frame_marks_read(data, held_bytes).ethertype == ETHERTYPE_FOR_LLDP)
        return true;
    struct neighbour_message message;
    if (!neighbour_parse(&message, data, held_bytes))
        return false;
    FOR_EACH(port, trial->ports)
        if (trial_port_owns(port, &message.subject) ||
            trial_port_owns(port, &message.path.source_ip) ||
            trial_port_owns(port, &message.path.destination_ip))
            return true;
    return false;
}
