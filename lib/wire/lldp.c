#include "wire/lldp.h"

#include "base/address.h"
#include "base/text.h"
#include "wire/qos.h"

enum tlv_type { TLV_END, TLV_CHASSIS, TLV_PORT, TLV_DESCRIPTION = 4, TLV_SYSTEM, TLV_CUSTOM = 127 };
enum { CHASSIS_BY_MAC = 4, PORT_BY_MAC = 3 };
enum { DCBX_ETS = 0x09, DCBX_PFC = 0x0b, DCBX_APPLICATION = 0x0c, SELECTOR_DSCP = 5 };

static void take_text(char *text, const uint8_t *value, uint32_t length)
{
    uint32_t kept =
        (uint32_t)min_i64((int64_t)strnlen((const char *)value, length), NAME_BYTES - 1);
    for (uint32_t i = 0; i < kept; i++)
        text[i] = (char)(value[i] >= ' ' && value[i] <= '~' ? value[i] : '?');
    text[kept] = '\0';
}

static void take_identifier(char *text, const uint8_t *value, uint32_t length, uint8_t by_mac)
{
    struct mac_address mac;
    if (length == 1 + sizeof(mac) && value[0] == by_mac) {
        memcpy(&mac, value + 1, sizeof(mac));
        text_copy(text, NAME_BYTES, address_format_mac(&mac).text);
    } else if (length > 1) {
        take_text(text, value + 1, length - 1);
    }
}

static void take_dcbx(struct lldp_neighbour *neighbour, const uint8_t *value, uint32_t length)
{
    static const uint8_t ieee[] = {0x00, 0x80, 0xc2};
    if (length < 6 || memcmp(value, ieee, sizeof(ieee)) != 0)
        return;
    if (value[3] == DCBX_PFC) {
        neighbour->has_pfc = true;
        neighbour->is_willing = value[4] >> 7;
        neighbour->pfc_priorities = value[5];
    } else if (value[3] == DCBX_ETS && length >= 25) {
        neighbour->has_ets = true;
        for (size_t i = 0; i < PRIORITY_COUNT; i++)
            neighbour->class_of_priority[i] = value[5 + i / 2] >> (i % 2 ? 0 : 4) & 0x0f;
        memcpy(neighbour->percent_of_class, value + 9, PRIORITY_COUNT);
    }
    for (uint32_t at = 5; value[3] == DCBX_APPLICATION && at + 3 <= length; at += 3)
        if ((value[at] & 7) == SELECTOR_DSCP && load_be16(value + at + 1) < DSCP_COUNT)
            neighbour->priority_of_dscp[value[at + 2]] = (int8_t)(value[at] >> 5);
}

bool lldp_parse(struct lldp_neighbour *neighbour, const uint8_t *data, uint32_t held_bytes)
{
    struct frame_marks marks = frame_marks_read(data, held_bytes);
    if (marks.ethertype != ETHERTYPE_FOR_LLDP)
        return false;
    *neighbour = (struct lldp_neighbour){0};
    memset(neighbour->priority_of_dscp, -1, sizeof(neighbour->priority_of_dscp));
    for (uint32_t at = marks.content_at, length; at + 2 <= held_bytes; at += 2 + length) {
        unsigned type = data[at] >> 1;
        const uint8_t *value = data + at + 2;
        length = load_be16(data + at) & 0x1ff;
        if (type == TLV_END || at + 2 + length > held_bytes)
            break;
        if (type == TLV_CHASSIS)
            take_identifier(neighbour->system, value, length, CHASSIS_BY_MAC);
        else if (type == TLV_PORT)
            take_identifier(neighbour->port, value, length, PORT_BY_MAC);
        else if (type == TLV_DESCRIPTION || type == TLV_SYSTEM)
            take_text(type == TLV_SYSTEM ? neighbour->system : neighbour->port_description, value,
                      length);
        else if (type == TLV_CUSTOM)
            take_dcbx(neighbour, value, length);
    }
    return neighbour->port[0] != '\0';
}
