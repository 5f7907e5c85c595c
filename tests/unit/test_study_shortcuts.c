/* A study skips the parser, and most of its steps, for usual frames. That must change nothing. */
#include "support.h"

#include "base/random.h"
#include "study/study.h"
#include "wire/build.h"
#include "wire/cm.h"

#include <stdlib.h>

enum { SENDERS = 6, BATCH = 8, ROOM_BYTES = 512, FRAMES = 6000, FRAMES_OF_A_CONNECTION = 2500 };

struct sender {
    struct frame_path path;
    struct frame_content content;
    uint32_t snap_bytes;
};

static struct sender sender_of(unsigned number)
{
    bool is_reverse = number % 2;
    return (struct sender){{.source_ip = {4, .bytes = {192, 0, 2, (uint8_t)(1 + is_reverse)}},
                            .destination_ip = {4, .bytes = {192, 0, 2, (uint8_t)(2 - is_reverse)}},
                            .tos = tos_of(26, ECN_ECT0)},
                           {.source_port = (uint16_t)(50000 + number / 2),
                            .destination_port = UDP_PORT_ROCE,
                            .payload_bytes = 256,
                            .is_roce = true,
                            .opcode = OPCODE_WRITE_MIDDLE,
                            .qpn = 2 + number,
                            .psn = BTH_24_BITS - 300},
                           ROOM_BYTES};
}

static void change(struct sender *sender, const struct sender *usual, struct random *random)
{
    uint32_t value = (uint32_t)random_next(random), psn = sender->content.psn;
    switch (random_below(random, 16)) {
    case 0:
        sender->path.tos ^= 1 << value % 8;
        break;
    case 1:
        sender->path.has_vlan = true;
        sender->path.pcp = value % PRIORITY_COUNT;
        break;
    case 2:
        sender->content.opcode = value % 20;
        break;
    case 3:
        sender->content.opcode = value % 2 ? OPCODE_CNP : (uint8_t)(value >> 8);
        break;
    case 4:
        sender->content.psn += value % 9 - 6;
        break;
    case 5:
        sender->content.payload_bytes = value % 2 ? 0 : 253 + value / 2 % 4;
        break;
    case 6:
        sender->content.source_port++;
        break;
    case 7:
        sender->content.requests_ack = true;
        break;
    case 8:
        sender->snap_bytes = value % 2 ? 128 : 40 + value / 2 % 40;
        break;
    case 9:
        sender->path.source_ip.version = sender->path.destination_ip.version = 6;
        break;
    default:
        *sender = *usual;
        sender->content.psn = psn;
    }
}

static struct record record_of(struct sender *sender, uint8_t *data, struct random *random)
{
    memset(data, 0, ROOM_BYTES);
    sender->content.psn = (sender->content.psn + 1) & BTH_24_BITS;
    uint32_t length = frame_build(data, &sender->path, &sender->content).length;
    struct frame frame;
    frame_parse(&frame, data, length, length, UDP_PORT_ROCE);
    store_le32(data + frame.icrc_at, icrc_compute(&frame));
    if (random_below(random, 12) == 0)
        data[random_below(random, 64)] ^= 1 << random_below(random, 8);
    return (struct record){data, (uint32_t)min_i64(length, sender->snap_bytes), .length = length};
}

/* The connection manager's request from the first sender, or the reply from the second. */
static struct record connecting(const struct sender *sender, bool is_reply, uint8_t *data)
{
    enum { UD_SEND = 0x64, CLASS_CM = 7 };
    struct frame_content content = sender->content;
    content.opcode = UD_SEND;
    content.qpn = CM_QPN;
    memset(data, 0, ROOM_BYTES);
    struct frame_geometry at = frame_build(data, &sender->path, &content);
    uint8_t *message = data + at.payload_at;
    message[1] = CLASS_CM;
    store_be16(message + 16, is_reply ? CM_REPLY : CM_REQUEST);
    store_be32(message + (is_reply ? 36 : 56), sender_of(!is_reply).content.qpn << 8);
    return (struct record){data, at.length - ICRC_BYTES, .length = at.length};
}

static void observe_in_full(struct study *study, const struct played *played)
{
    struct sighting fresh = {0};
    study_observe(study, played, &fresh);
    if (fresh.half)
        fresh.half->habit = 0;
}

#define ASSERT_ALIKE(a, b, first, end)                                                             \
    assert_memory_equal(&(a)->first, &(b)->first,                                                  \
                        (const char *)&(a)->end - (const char *)&(a)->first)

static void assert_halves_alike(const struct half *a, const struct half *b)
{
    assert_int_equal(a->peer ? a->peer->number : 0, b->peer ? b->peer->number : 0);
    ASSERT_ALIKE(a, b, number, requests.track.gaps);
    ASSERT_ALIKE(a, b, requests.last_psn, requests.awaited.psn);
    ASSERT_ALIKE(a, b, requests.awaited_count, read_data.gaps);
    ASSERT_ALIKE(a, b, since_cnp, next);
    ASSERT_ALIKE(a, b, hint_count, clues);
}

static void assert_paths_alike(const struct path *a, const struct path *b)
{
    for (size_t i = 0; i < EVENT_COUNT; i++)
        ASSERT_ALIKE(&a->events[i], &b->events[i], count, has_vlan);
    ASSERT_ALIKE(a, b, icrc_ok, crossing);
    ASSERT_ALIKE(a->to, b->to, marked_paths, largest.length_ns);
    for (const struct half *x = a->halves, *y = b->halves; x && y; x = x->next, y = y->next)
        assert_halves_alike(x, y);
}

static void assert_studies_alike(const struct study *a, const struct study *b)
{
    ASSERT_ALIKE(a, b, totals, malformed);
    assert_int_equal(a->cut_by_snap.count, b->cut_by_snap.count);

    assert_memory_equal(a->recent, b->recent, sizeof(a->recent));
    ASSERT_ALIKE(a->traffic, b->traffic, frames_by_dscp, round_trips);
    for (uint32_t column = 0; column < a->traffic->series.layout.column_count; column++)
        assert_int_equal(series_total(&a->traffic->series, column),
                         series_total(&b->traffic->series, column));
    assert_int_equal(a->half_index.count, b->half_index.count);
    for (const struct path *x = a->paths, *y = b->paths; x && y; x = x->next, y = y->next)
        assert_paths_alike(x, y);
}

static void count_habit(void *context, const struct study *study, const struct sighting *sighting)
{
    (void)study;
    *(int64_t *)context += sighting->half && sighting->half->habit && sighting->shape.held_bytes;
}

static void study_both_ways(const struct policy *policy, uint64_t seed)
{
    static const struct vantage vantages[] = {
        {.link_type = LINK_ETHERNET, .is_readable = true},
        {.link_type = LINK_ETHERNET, .number = 1, .is_readable = true}};
    const struct study_settings settings = {policy, .roce_port = UDP_PORT_ROCE};
    struct study *quick = study_create(&settings), *full = study_create(&settings);
    struct random random = random_seeded(seed, 0);
    struct sender senders[SENDERS], usual[SENDERS];
    for (unsigned i = 0; i < SENDERS; i++)
        senders[i] = usual[i] = sender_of(i);
    struct sighting sightings[BATCH] = {0};
    int64_t usual_frames = 0, now_ns = 0;
    for (int64_t number = 0; number < FRAMES;) {
        uint8_t data[BATCH][ROOM_BYTES];
        struct played played[BATCH];
        size_t count = 1 + random_below(&random, BATCH);
        for (size_t i = 0; i < count; i++) {
            size_t who = random_below(&random, SENDERS);
            if (random_below(&random, 4) == 0)
                change(&senders[who], &usual[who], &random);
            int64_t step = ++number % FRAMES_OF_A_CONNECTION;
            played[i] = (struct played){step < 2 ? connecting(&usual[step], step, data[i])
                                                 : record_of(&senders[who], data[i], &random),
                                        &vantages[random_below(&random, 20) == 0], number};
            senders[0].content.psn = step == 1 ? BTH_24_BITS : senders[0].content.psn;
            played[i].record.time_ns = now_ns += (int64_t)random_below(&random, 10 << seed % 16);
            observe_in_full(full, &played[i]);
        }
        study_observe_few(quick, played, sightings, count,
                          (struct study_listener){&usual_frames, .hear = count_habit});
        assert_int_equal(quick->roce_priorities, full->roce_priorities);
    }
    assert_true(usual_frames > FRAMES / 4);
    assert_studies_alike(quick, full);
    study_free(quick);
    study_free(full);
}

TEST(the_short_way_counts_what_the_long_way_does)
{
    struct fixture *fixture = fixture_create("flows: [{name: f, from: a, to: b, rate: 1G}]");
    for (uint64_t seed = 0; seed < 60; seed++)
        study_both_ways(seed % 2 ? &fixture->policy : NULL, seed);
    fixture_free(fixture);
}

RUN_TESTS(cmocka_unit_test(the_short_way_counts_what_the_long_way_does))
