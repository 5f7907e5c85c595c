#include "support.h"

#include "capture/capture.h"

#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint32_t length_of(int64_t number)
{
    return 60 + (uint32_t)(number * 37 % 900);
}

/* libpcap reads both formats. Each frame's time is its number, and so is each of its bytes. */
static int64_t count_whole_frames(const char *path)
{
    char message[PCAP_ERRBUF_SIZE];
    pcap_t *file =
        pcap_open_offline_with_tstamp_precision(path, PCAP_TSTAMP_PRECISION_NANO, message);
    assert_non_null(file);
    int64_t count = 0, last = -1;
    struct pcap_pkthdr *header;
    int status;
    for (const uint8_t *data; (status = pcap_next_ex(file, &header, &data)) == 1; count++) {
        assert_int_equal(header->ts.tv_sec, 1700000000);
        assert_true(header->ts.tv_usec > last);
        last = header->ts.tv_usec;
        assert_int_equal(header->len, length_of(last));
        assert_int_equal(header->caplen, min_i64(header->len, 801));
        for (uint32_t i = 0; i < header->caplen; i++)
            assert_int_equal(data[i], (uint8_t)last);
    }
    assert_int_equal(status, PCAP_ERROR_BREAK);
    pcap_close(file);
    return count;
}

static void capture_through_small_rings(char *path)
{
    enum { FRAMES = 2000 };
    close(mkstemps(path, (int)strlen(strrchr(path, '.'))));
    struct error error;
    struct capture_interface interfaces[] = {{"a", "one", GIGA, DLT_EN10MB, NULL, true},
                                             {"b", "two", GIGA, DLT_EN10MB, "udp", false}};
    struct capture *capture = capture_open(
        &(struct capture_settings){path, 801, interfaces, .interface_count = 2}, &error);
    struct capture_tap *taps[] = {capture_add_tap(capture, 0, 4096),
                                  capture_add_tap(capture, 1, 4096)};
    capture_set_start(capture, 1700000000 * NS_PER_SECOND);
    for (int64_t number = 0; number < FRAMES; number++) {
        uint8_t data[1000];
        memset(data, (int)number, sizeof(data));
        capture_tap_add(taps[number % 3 == 0], data, length_of(number), length_of(number), number);
        if (number % 17 == 0)
            capture_write_some(capture, number);
    }
    struct capture_result result;
    assert_true(capture_close(capture, &result, &error));
    assert_in_range(result.missed, 1, FRAMES / 2);
    assert_int_equal(result.frames + result.missed, FRAMES);
    assert_int_equal(count_whole_frames(path), result.frames);
    unlink(path);
}

TEST(a_full_ring_counts_what_it_missed_and_the_rest_is_whole_and_in_order)
{
    capture_through_small_rings((char[]){P_tmpdir "/rocebench-XXXXXX.pcapng"});
    capture_through_small_rings((char[]){P_tmpdir "/rocebench-XXXXXX.pcap"});
}

RUN_TESTS(cmocka_unit_test(a_full_ring_counts_what_it_missed_and_the_rest_is_whole_and_in_order))
