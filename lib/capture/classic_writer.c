/* Classic pcap with nanosecond times, through libpcap. It has no place for ports or totals. */
#include "capture/writer.h"

#include "wire/unwrap.h"

#include <pcap/pcap.h>

static void *begin(FILE *file, const struct capture_interface *interfaces, size_t count,
                   uint32_t snap_bytes)
{
    (void)count;
    int link_type = interfaces->link_type == LINK_RAW ? DLT_RAW : (int)interfaces->link_type;
    pcap_t *format = pcap_open_dead_with_tstamp_precision(link_type, (int)snap_bytes,
                                                          PCAP_TSTAMP_PRECISION_NANO);
    if (!format)
        return NULL;
    pcap_dumper_t *dumper = pcap_dump_fopen(format, file);
    pcap_close(format);
    return dumper;
}

static void write_frame(void *dumper, const struct captured_frame *frame)
{
    struct pcap_pkthdr header = {
        .ts = {.tv_sec = frame->time_ns / NS_PER_SECOND, .tv_usec = frame->time_ns % NS_PER_SECOND},
        .caplen = frame->held_bytes,
        .len = frame->length,
    };
    pcap_dump(dumper, &header, frame->data);
}

static void end(void *dumper)
{
    pcap_dump_close(dumper);
}

const struct capture_writer CLASSIC_PCAP_WRITER = {begin, write_frame, NULL, end};
