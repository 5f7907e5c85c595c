#include "support.h"

#include "base/cpu.h"
#include "base/text.h"
#include "traffic/framer.h"

#include <stdlib.h>
#include <zlib.h>

/* The whole sum, by zlib and by the book, with none of the product's parsing or tables. */
static void expect_right_icrc(const uint8_t *data, const struct stream *stream)
{
    static const uint8_t ones_v4[] = {1, 8, 10, 11, 26, 27, 32},
                         ones_v6[] = {1, 2, 3, 7, 46, 47, 52};
    const uint8_t *ip = data + (stream->has_vlan ? 18 : 14);
    size_t covered = (stream->ip_version == 6 ? 40 + load_be16(ip + 4) : load_be16(ip + 2)) - 4;
    uint8_t masked[8 + LONGEST_FRAME_BYTES];
    memset(masked, 0xff, 8);
    memcpy(masked + 8, ip, covered);
    for (size_t i = 0; i < sizeof(ones_v4); i++)
        masked[8 + (stream->ip_version == 6 ? ones_v6 : ones_v4)[i]] = 0xff;
    masked[8] |= stream->ip_version == 6 ? 0x0f : 0;
    assert_int_equal(load_le32(ip + covered), crc32(0, masked, (uInt)(8 + covered)));
}

static void expect_no_stale_bytes(const uint8_t *data, uint32_t length)
{
    static const uint8_t zeros[LONGEST_FRAME_BYTES];
    struct frame frame;
    frame_parse(&frame, data, length, length, UDP_PORT_ROCE);
    assert_true(frame.kind == FRAME_UDP || frame.kind == FRAME_ROCE_V2);
    uint32_t from = frame.payload_at + (frame.payload_bytes >= TAG_BYTES ? TAG_BYTES : 0);
    uint32_t end = frame.kind == FRAME_UDP ? length : frame.icrc_at;
    assert_int_equal(memcmp(data + from, zeros, end - from), 0);
}

static void append_random_flow(char *text, size_t size, int index, struct random *random)
{
    static const char *const ops[] = {"write", "write-imm", "send", "send-imm",
                                      "read",  "cnp",       "udp"};
    const char *op = ops[random_below(random, COUNT_OF(ops))];
    text_append(text, size, "- {name: f%d, from: a, to: b, op: %s, qps: %d, mtu: %d, ip: v%d, %s",
                index, op, 1 << random_below(random, 10), 256 << random_below(random, 5),
                random_below(random, 2) ? 4 : 6, random_below(random, 2) ? "vlan: 9, " : "");
    text_append(text, size, "message: [");
    for (uint64_t sizes = 1 + random_below(random, 4); sizes > 0; sizes--)
        text_append(text, size, "%d,",
                    (int)random_below(random, 4U << random_below(random, 14)) +
                        (op[0] == 'u' ? TAG_BYTES : 0));
    text_append(text, size, "]}\n");
}

static void fill_and_check(struct framer *framer, const struct stream *stream,
                           struct heap_port *port, struct random *random)
{
    struct port_burst burst;
    unsigned count = 1 + (unsigned)random_below(random, PORT_BURST_FRAMES);
    port->port.operations->allocate(&port->port, &burst, count);
    int64_t now_ns = (int64_t)(random_next(random) >> (12 + random_below(random, 50)));
    assert_int_equal(
        framer_fill(framer, &burst, 0, (struct allowance){count, INT64_MAX}, now_ns).frames, count);
    for (unsigned i = 0; i < count; i++) {
        expect_no_stale_bytes(burst.data[i], burst.length[i]);
        if (stream->op != OP_UDP)
            expect_right_icrc(burst.data[i], stream);
    }
    port->room = 0;
    port->port.operations->send(&port->port, 0, &burst, 0, count);
    port->port.operations->release(&port->port, burst.buffer, count);
}

TEST(the_patched_icrc_equals_a_full_one_for_any_mix_in_reused_buffers)
{
    enum { FLOWS = 6 };
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct random random = random_seeded(seed, 0);
        char flows[2048] = "";
        for (int i = 0; i < FLOWS; i++)
            append_random_flow(flows, sizeof(flows), i, &random);
        struct fixture *fixture = fixture_create("seed: %d\nflows:\n%s", (int)seed, flows);
        const struct stream *streams = fixture->trial.streams.items;

        struct template_store store = {0};
        struct framer framers[FLOWS];
        int64_t longest = 0;
        for (int i = 0; i < FLOWS; i++) {
            assert_true(framer_init(&framers[i], &store, &fixture->trial, &streams[i], random));
            uint32_t sequence = (uint32_t)random_next(&random);
            for (uint32_t qp = 0; qp < streams[i].qps; qp++) /* with one size, they keep in step */
                framers[i].qps[qp].sequence =
                    framers[i].plan_count == 1 ? sequence : (uint32_t)random_next(&random);
            framers[i].uses_vectors &= random_below(&random, 2);
            longest = max_i64(longest, stream_frame_lengths(&fixture->trial, &streams[i]).longest);
        }
        struct heap_port *port = heap_port_create((uint32_t)longest);
        for (int round = 0; round < 100; round++) {
            uint64_t flow = random_below(&random, FLOWS);
            fill_and_check(&framers[flow], &streams[flow], port, &random);
        }
        heap_port_free(port);
        arena_free(&store.arena);
        fixture_free(fixture);
    }
}

TEST(vector_and_portable_code_write_the_same_frames)
{
    if (!cpu_has_vectors())
        skip();
    struct fixture *fixture =
        fixture_create("flows: [{name: w, from: a, to: b, qps: 700, message: 2500, mtu: 1024}]");
    struct template_store store = {0};
    struct framer framers[2];
    struct heap_port *port = heap_port_create(1200);
    for (size_t i = 0; i < 2; i++)
        assert_true(framer_init(&framers[i], &store, &fixture->trial, fixture->trial.streams.items,
                                random_seeded(1, 0)));
    assert_true(framers[0].uses_vectors);
    framers[1].uses_vectors = false;
    port->room = 0;
    for (int64_t now_ns = 0; now_ns < 100; now_ns++) {
        struct port_burst bursts[2];
        for (size_t i = 0; i < 2; i++) {
            port->port.operations->allocate(&port->port, &bursts[i], PORT_BURST_FRAMES);
            framer_fill(&framers[i], &bursts[i], 0, (struct allowance){INT64_MAX, INT64_MAX},
                        now_ns);
        }
        assert_memory_equal(bursts[0].length, bursts[1].length, sizeof(bursts[0].length));
        for (size_t slot = 0; slot < PORT_BURST_FRAMES; slot++)
            assert_memory_equal(bursts[0].data[slot], bursts[1].data[slot], bursts[0].length[slot]);
        for (size_t i = 0; i < 2; i++) {
            port->port.operations->send(&port->port, 0, &bursts[i], 0, PORT_BURST_FRAMES);
            port->port.operations->release(&port->port, bursts[i].buffer, PORT_BURST_FRAMES);
        }
    }
    heap_port_free(port);
    arena_free(&store.arena);
    fixture_free(fixture);
}

TEST(frames_of_any_qps_are_written_together_as_they_are_one_by_one)
{
    struct fixture *fixture =
        fixture_create("flows: [{name: v4, from: a, to: b, mtu: 256},"
                       " {name: v6, from: a, to: b, mtu: 256, ip: v6, vlan: 7}]");
    struct random random = random_seeded(1, 0);
    struct template_store store = {0};
    struct heap_port *port = heap_port_create(400);
    port->room = 0;
    for (unsigned round = 0; round < 40; round++) {
        struct message_plan *plan = message_plans_compile(&store, &fixture->trial,
                                                          &fixture->trial.streams.items[round % 2]);
        const struct template *template = &plan->templates[PLACE_MIDDLE];
        struct qp_frames frames = {.count = PORT_BURST_FRAMES};
        for (size_t i = 0; i < frames.count; i++) {
            uint64_t bits = random_next(&random);
            frames.qpns[i] = (uint32_t)random_below(&random, BTH_24_BITS);
            frames.qps[i] = (struct qp_sender){(uint32_t)bits, bits >> 40,
                                               .source_port = (uint16_t)(bits >> 28)};
        }
        struct port_burst burst;
        port->port.operations->allocate(&port->port, &burst, PORT_BURST_FRAMES);
        framer_write_each(&burst, 0, template, &frames, round % 4 < 2 && cpu_has_vectors());
        for (size_t i = 0; i < frames.count; i++) {
            uint8_t alone[400] = {0};
            framer_write(alone, template, frames.qps[i], frames.qpns[i]);
            assert_memory_equal(burst.data[i], alone, template->layout.at.length);
        }
        port->port.operations->send(&port->port, 0, &burst, 0, PORT_BURST_FRAMES);
        port->port.operations->release(&port->port, burst.buffer, PORT_BURST_FRAMES);
    }
    heap_port_free(port);
    arena_free(&store.arena);
    fixture_free(fixture);
}

TEST(a_message_of_2_gib_is_split_at_the_smallest_mtu)
{
    struct fixture *fixture = fixture_create("flows: [{name: w, from: a, to: b, mtu: 256}]");
    struct message_frames frames =
        message_split(&fixture->trial, fixture->trial.streams.items, 2 * GIB);
    assert_int_equal(frames.count, 8388608);
    assert_int_equal(frames.at[PLACE_FIRST].reth_length, 0x80000000);
    assert_int_equal(frames.at[PLACE_LAST].payload_bytes, 256);
    fixture_free(fixture);
}

RUN_TESTS(cmocka_unit_test(the_patched_icrc_equals_a_full_one_for_any_mix_in_reused_buffers),
          cmocka_unit_test(vector_and_portable_code_write_the_same_frames),
          cmocka_unit_test(frames_of_any_qps_are_written_together_as_they_are_one_by_one),
          cmocka_unit_test(a_message_of_2_gib_is_split_at_the_smallest_mtu))
