#include "wire/lldp.h"

#include "base/address.h"
#include "base/text.h"
#include "wire/qos.h"

enum tlv_type { TLV_END, TLV_CHASSIS, TLV_PORT, TLV_DESCRIPTION = 4, TLV_SYSTEM, TLV_CUSTOM = 127 };
enum { CHASSIS_BY_MAC = 4, PORT_BY_MAC = 3 };
enum { DCBX_ETS = 0x09, DCBX_PFC = 0x0b, DCBX_APPLICATION = 0x0c, SELECTOR_DSCP = 5 };
enum { OUI_IEEE = 0x0080c2, ALGORITHM_STRICT = 0, CEE_OUI_AND_VERSION = 0x001b2102 };
enum { CEE_GROUPS = 2, CEE_PFC = 3, CEE_IS_ENABLED = 0x80, CEE_IS_WILLING = 0x40 };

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

/* Both dialects have a nibble for each priority, and then a byte for each class. */
static void take_ets(struct lldp_neighbour *neighbour, const uint8_t *tables)
{
    neighbour->has_ets = true;
    for (size_t i = 0; i < PRIORITY_COUNT; i++)
        neighbour->class_of_priority[i] = tables[i / 2] >> (i % 2 ? 0 : 4) & 0x0f;
    memcpy(neighbour->percent_of_class, tables + PRIORITY_COUNT / 2, PRIORITY_COUNT);
}

static void take_application(struct lldp_neighbour *neighbour, const uint8_t *entry)
{
    static const char *const selectors[8] = {NULL, "ethertype", "tcp", "udp", "port"};
    struct lldp_application application = {selectors[entry[0] & 7], load_be16(entry + 1),
                                           entry[0] >> 5};
    if ((entry[0] & 7) == SELECTOR_DSCP && application.protocol < DSCP_COUNT)
        neighbour->priority_of_dscp[application.protocol] = (int8_t)application.priority;
    if (application.selector &&
        neighbour->applications.count < COUNT_OF(neighbour->applications.items))
        neighbour->applications.items[neighbour->applications.count++] = application;
}

static void take_ieee(struct lldp_neighbour *neighbour, const uint8_t *value, uint32_t length)
{
    if (value[3] == DCBX_PFC) {
        neighbour->has_pfc = true;
        neighbour->is_willing = value[4] >> 7;
        neighbour->pfc_priorities = value[5];
    } else if (value[3] == DCBX_ETS && length >= 25) {
        take_ets(neighbour, value + 5);
        for (size_t i = 0; i < PRIORITY_COUNT; i++)
            neighbour->strict_classes |= (uint8_t)((value[17 + i] == ALGORITHM_STRICT) << i);
    }
    for (uint32_t at = 5; value[3] == DCBX_APPLICATION && at + 3 <= length; at += 3)
        take_application(neighbour, value + at);
}

/* Each feature is a TLV of its own, which starts with two versions, flags and a subtype. */
static void take_cee(struct lldp_neighbour *neighbour, const uint8_t *value, uint32_t length)
{
    for (uint32_t at = 4, bytes; at + 2 <= length; at += 2 + bytes) {
        const uint8_t *feature = value + at + 2;
        bytes = load_be16(value + at) & 0x1ff;
        if (at + 2 + bytes > length)
            return;
        if (value[at] >> 1 == CEE_GROUPS && bytes >= 16 && feature[2] & CEE_IS_ENABLED)
            take_ets(neighbour, feature + 4);
        if (value[at] >> 1 == CEE_PFC && bytes >= 5) {
            neighbour->has_pfc = true;
            neighbour->is_willing = feature[2] & CEE_IS_WILLING;
            neighbour->pfc_priorities = feature[2] & CEE_IS_ENABLED ? feature[4] : 0;
        }
    }
}

static void take_dcbx(struct lldp_neighbour *neighbour, const uint8_t *value, uint32_t length)
{
    if (length >= 6 && load_be32(value) >> 8 == OUI_IEEE)
        take_ieee(neighbour, value, length);
    else if (length >= 6 && load_be32(value) == CEE_OUI_AND_VERSION)
        take_cee(neighbour, value, length);
}

bool lldp_parse(struct lldp_neighbour *neighbour, const uint8_t *data, uint32_t held_bytes)
{
    struct frame_marks marks = frame_marks_read(data, held_bytes);
    return marks.ethertype == ETHERTYPE_FOR_LLDP &&
           lldp_parse_content(neighbour, data + marks.content_at, held_bytes - marks.content_at);
}

bool lldp_parse_content(struct lldp_neighbour *neighbour, const uint8_t *data, uint32_t held_bytes)
{
    *neighbour = (struct lldp_neighbour){0};
    memset(neighbour->priority_of_dscp, -1, sizeof(neighbour->priority_of_dscp));
    for (uint32_t at = 0, length; at + 2 <= held_bytes; at += 2 + length) {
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
