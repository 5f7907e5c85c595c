#include "support.h"

#include "base/random.h"
#include "wire/lldp.h"
#include "wire/neighbour.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t ECHO[40] = {1, 2, 3, [39] = 9};

static struct neighbour_message message_of(unsigned variant)
{
    uint8_t version = variant & 4 ? 6 : 4;
    struct neighbour_message message = {
        .kind = variant & 3,
        .path = {.source_mac = {{2, 0, 0, 0, 0, 1}},
                 .destination_mac = {{2, 0, 0, 0, 0, 2}},
                 .source_ip = {version, 0, {198, 18, 0, 1}},
                 .destination_ip = {version, 0, {198, 18, 0, 2}},
                 .has_vlan = variant & 8,
                 .vlan_id = variant & 8 ? 100 : 0},
        .echo = ECHO,
        .echo_bytes = sizeof(ECHO),
    };
    message.subject =
        message.kind == NEIGHBOUR_ASK ? message.path.destination_ip : message.path.source_ip;
    return message;
}

/* On a buffer of exactly that length, so that AddressSanitizer sees any read past it. */
static bool is_understood(const uint8_t *data, uint32_t length)
{
    uint8_t *copy = memcpy(malloc(length + !length), data, length);
    struct neighbour_message message;
    struct lldp_neighbour neighbour;
    bool is_known = neighbour_parse(&message, copy, length) || lldp_parse(&neighbour, copy, length);
    free(copy);
    return is_known;
}

TEST(every_kind_of_message_is_read_back)
{
    for (unsigned variant = 0; variant < 16; variant++) {
        uint8_t data[NEIGHBOUR_FRAME_BYTES + sizeof(ECHO)];
        struct neighbour_message sent = message_of(variant), read;
        assert_true(neighbour_parse(&read, data, neighbour_build(data, &sent)));
        assert_int_equal(read.kind, sent.kind);
        assert_int_equal(read.path.vlan_id, sent.path.vlan_id);
        assert_true(address_ip_equal(&read.path.source_ip, &sent.path.source_ip));
        if (sent.kind >= NEIGHBOUR_ECHO)
            assert_memory_equal(read.echo, ECHO, sizeof(ECHO));
        else
            assert_true(address_ip_equal(&read.subject, &sent.subject));
    }
}

TEST(damaged_messages_are_never_read_past_their_end)
{
    static const uint8_t lldp[] = {[12] = 0x88, 0xcc, 2,    2,    7,    'c',  4, 2, 5,    'p',
                                   0xfe,        6,    0,    0x80, 0xc2, 0x0b, 8, 8, 0xfe, 0x08,
                                   0x00,        0x80, 0xc2, 0x0c, 0,    0x65, 0, 26};
    struct random random = random_seeded(7, 0);
    unsigned understood = 0;
    for (unsigned round = 0; round < 100000; round++) {
        uint8_t data[NEIGHBOUR_FRAME_BYTES + sizeof(ECHO)];
        struct neighbour_message message = message_of(round);
        uint32_t length = neighbour_build(data, &message);
        assert_false(is_understood(data, ETHERNET_HEADER_BYTES + 20));
        if (round % 5 == 0)
            memcpy(data, lldp, length = sizeof(lldp));
        data[random_below(&random, length)] = (uint8_t)random_next(&random);
        understood += is_understood(data, length - (uint32_t)random_below(&random, length + 1));
    }
    assert_in_range(understood, 1000, 50000);
}

RUN_TESTS(cmocka_unit_test(every_kind_of_message_is_read_back),
          cmocka_unit_test(damaged_messages_are_never_read_past_their_end))
