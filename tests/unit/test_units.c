#include "support.h"

#include "base/text.h"

struct example {
    const char *text;
    int64_t value;
};

typedef const char *parser(const char *text, int64_t *value);

static void expect_values(parser *parse, const struct example *examples)
{
    for (; examples->text; examples++) {
        int64_t value = -1;
        const char *problem = parse(examples->text, &value);
        if (problem || value != examples->value)
            fail_msg("\"%s\" gave %ld (%s)", examples->text, (long)value, problem ? problem : "");
    }
}

static void expect_refused(parser *parse, const char *const *texts)
{
    for (int64_t value; *texts; texts++)
        if (!parse(*texts, &value))
            fail_msg("\"%s\" was read as %ld", *texts, (long)value);
}

#define VALUES(parse, ...) expect_values(parse, (const struct example[]){__VA_ARGS__, {0}})
#define REFUSED(parse, ...) expect_refused(parse, (const char *const[]){__VA_ARGS__, NULL})

TEST(sizes)
{
    VALUES(units_parse_size, {"4096", 4096}, {"4KB", 4000}, {"4KiB", 4096}, {"4K", 4096},
           {"1MB", 1000000}, {"1 mib", 1048576}, {"1M", 1048576}, {"2GiB", 2147483648},
           {"1.5KiB", 1536}, {"1,114,176", 1114176}, {"584_832 bytes", 584832}, {"0", 0},
           {"0x1000", 4096}, {"1e3", 1000});
    REFUSED(units_parse_size, "", "KiB", "1.5", "4 XB", "1,5MiB", "1,500KiB", "99999999999GiB",
            "1e99", "4 4");
}

TEST(times)
{
    VALUES(units_parse_time, {"20ms", 20000000}, {"5 us", 5000}, {"5\u00b5s", 5000},
           {"5\u03bcs", 5000}, {"0.1s", 100000000}, {"2min", 120000000000}, {"1h", 3600000000000},
           {"7NS", 7}, {"0", 0}, {"5\u00a0ms", 5000000});
    REFUSED(units_parse_time, "20", "5m", "1,5ms", "ms", "1.5ns", "9999999999h");
}

TEST(speeds)
{
    VALUES(units_parse_speed, {"400G", 400 * GIGA}, {"400Gbps", 400 * GIGA},
           {"400 Gb/s", 400 * GIGA}, {"400 gbit/s", 400 * GIGA}, {"100GbE", 100 * GIGA},
           {"2.5G", 2500 * MEGA}, {"1.6T", 1600 * GIGA}, {"100Mbps", 100 * MEGA});
    REFUSED(units_parse_speed, "400", "50%", "12Mpps", "max", "50GB/s", "400GiB", "G");
}

TEST(rates)
{
    static const struct {
        const char *text;
        struct rate rate;
    } examples[] = {{"12Mpps", {RATE_FRAMES, 12000000}}, {"100 pps", {RATE_FRAMES, 100}},
                    {"99.98%", {RATE_SHARE, 999800000}}, {"50 %", {RATE_SHARE, 500000000}},
                    {"MAX", {RATE_UNPACED, 0}},          {"9600bps", {RATE_BITS, 9600}}};
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct rate rate;
        assert_null(units_parse_rate(examples[i].text, &rate));
        assert_int_equal(rate.kind, examples[i].rate.kind);
        assert_int_equal(rate.value, examples[i].rate.value);
    }
}

TEST(code_points_and_probabilities)
{
    VALUES(units_parse_dscp, {"26", 26}, {"0x1a", 26}, {"AF31", 26}, {"af31", 26}, {"cs6", 48},
           {"EF", 46}, {"026", 26});
    REFUSED(units_parse_dscp, "AF51", "26.5", "");
    VALUES(units_parse_percent, {"7%", 70000000}, {"0.5 %", 5000000});
    REFUSED(units_parse_percent, "7", "0.07");
}

TEST(text_is_never_cut_inside_a_character)
{
    char buffer[5];
    text_copy(buffer, sizeof(buffer), "ab\u20ac");
    assert_string_equal(buffer, "ab");
}

TEST(suggestions_are_near_or_absent)
{
    struct suggestion near = {.typed = "mesage"}, far = {.typed = "colour"};
    static const char *const keys[] = {"name", "message", "rate"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        suggestion_consider(&near, keys[i]);
        suggestion_consider(&far, keys[i]);
    }
    assert_string_equal(near.best, "message");
    assert_null(far.best);
}

RUN_TESTS(cmocka_unit_test(sizes), cmocka_unit_test(times), cmocka_unit_test(speeds),
          cmocka_unit_test(rates), cmocka_unit_test(code_points_and_probabilities),
          cmocka_unit_test(text_is_never_cut_inside_a_character),
          cmocka_unit_test(suggestions_are_near_or_absent))
