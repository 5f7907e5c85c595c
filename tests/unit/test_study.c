#include "support.h"

#include "base/random.h"
#include "study/study.h"

#include <stdlib.h>

#define ETHERNET "020000000002020000000001"
#define OUTER_IP(length, protocol) "08004500" length "0000000040" protocol "0000c6120001c6120002"

/* A SEND of "hello", whose ICRC Scapy agrees with. */
#define SEND                                                                                       \
    ETHERNET "0800456a0034000040004011b64bc0000201c0000202c00012b700200000"                        \
             "0470ffff000000118000000168656c6c6f000000efbcc78c"

static const char *const SAMPLES[] = {
    SEND,
    ETHERNET "88a8006481000064" OUTER_IP("0066", "11") "d90312b5005200000800000000000700" SEND,
    ETHERNET OUTER_IP("0066", "2f") "100088be000000011000000500000000" SEND,
    ETHERNET OUTER_IP("0072", "2f") "100022eb00000001200000050000000000000001"
                                    "0c00000000000000" SEND,
    /* A request of the connection manager, cut after its QP. */
    ETHERNET "080045020134000040004011000"
             "0c0000201c0000202c00012b7012000006400ffff00000001000000008001000000000001"
             "010702030000000000000000000000010010000000000000"
             "000000070000000000000000000000000000000000000000000000000000000000001100",
    ETHERNET "88cc"
             "0205076c656166"
             "04050565746831"
             "fe060080c20b0808"
             "fe0c001b2102"
             "0606000080000808"
             "0000",
    ETHERNET "880801010008000000000000ffff0000000000000000",
};

static uint32_t decode(const char *hex, uint8_t *bytes)
{
    uint32_t count = 0;
    for (; hex[0] && hex[1]; hex += 2)
        bytes[count++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    return count;
}

/* In a buffer of just its size, past which AddressSanitizer would see a read. */
static struct sighting observe(struct study *study, const struct vantage *vantage,
                               const uint8_t *data, uint32_t held_bytes, uint32_t length)
{
    struct sighting sighting = {0};
    uint8_t *exact = malloc(held_bytes + !held_bytes);
    memcpy(exact, data, held_bytes);
    int64_t number = study->totals[TOTAL_FRAMES] + 1;
    study_observe(
        study,
        &(struct played){{exact, held_bytes, length, number * NS_PER_US, 0}, vantage, number},
        &sighting);
    free(exact);
    return sighting;
}

TEST(no_frame_is_read_past_its_end_however_it_is_cut_or_damaged)
{
    static const struct vantage vantages[] = {{.link_type = LINK_ETHERNET, .is_readable = true},
                                              {.link_type = LINK_COOKED, .is_readable = true},
                                              {.link_type = LINK_COOKED_V2, .is_readable = true},
                                              {.link_type = LINK_RAW, .is_readable = true}};
    struct study *study = study_create(&(struct study_settings){.roce_port = UDP_PORT_ROCE});
    struct random random = random_seeded(1, 0);
    int64_t frames = 0;
    for (size_t sample = 0; sample < COUNT_OF(SAMPLES); sample++) {
        uint8_t data[256] = {0};
        uint32_t length = decode(SAMPLES[sample], data);
        struct sighting whole = observe(study, vantages, data, length, length);
        assert_true(sample > 3 || whole.icrc == ICRC_OK);
        assert_true(sample != 4 || whole.frame.qpn == 1);
        assert_true(sample != 5 || study->dcbx_priorities == 0x08);
        for (int round = 0; round < 20000; round++, frames++) {
            decode(SAMPLES[sample], data);
            for (uint64_t changes = random_below(&random, 4); changes > 0; changes--)
                data[random_below(&random, length)] = (uint8_t)random_next(&random);
            observe(study, &vantages[round % 8 < 5 ? 0 : round % 4], data,
                    (uint32_t)random_below(&random, length + 1), length);
        }
    }
    assert_int_equal(study->totals[TOTAL_FRAMES], frames + (int64_t)COUNT_OF(SAMPLES));
    study_free(study);
}

TEST(any_rewritten_source_port_is_recovered_and_other_damage_is_not)
{
    static struct icrc_checker checker;
    uint8_t data[256];
    uint32_t length = decode(SEND, data);
    struct frame frame;
    frame_parse(&frame, data, length, length, UDP_PORT_ROCE);
    for (uint32_t port = 0; port <= UINT16_MAX; port += 7) {
        store_be16(data + frame.bth_at - UDP_HEADER_BYTES, (uint16_t)port);
        assert_int_equal(icrc_original_port(&checker, &frame), 0xc000);
    }
    for (uint32_t at = frame.bth_at + BTH_PSN_WORD_AT; at < length; at++) {
        data[at] ^= 0x10;
        assert_int_equal(icrc_original_port(&checker, &frame), -1);
        data[at] ^= 0x10;
    }
}

TEST(every_missing_psn_is_filled_once_however_many_gaps_there_are)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct random random = random_seeded(seed, 0);
        struct arena arena = {0};
        struct psn_track track = {0};
        int64_t first = BTH_24_BITS - 100, missing = 0, opened_ns;
        psn_track_begin(&track, first);
        for (int64_t psn = first; psn < first + 400;
             psn += 1 + (random_below(&random, 20) < seed % 8)) {
            assert_int_equal(psn_widen(track.next, psn & BTH_24_BITS), psn);
            missing += psn - track.next;
            assert_true(psn == track.next || psn_track_skip_to(&track, psn, 0, &arena));
            track.next = psn + 1;
        }
        for (int64_t psn = first; psn < track.next; psn++)
            missing -= psn_track_fill(&track, psn, 1, &opened_ns);
        assert_int_equal(missing, 0);
        assert_int_equal(track.gap_count, 0);
        arena_free(&arena);
    }
}

RUN_TESTS(cmocka_unit_test(no_frame_is_read_past_its_end_however_it_is_cut_or_damaged),
          cmocka_unit_test(any_rewritten_source_port_is_recovered_and_other_damage_is_not),
          cmocka_unit_test(every_missing_psn_is_filled_once_however_many_gaps_there_are))
