#include "capture/filter.h"

#include "capture/reader.h"
#include "wire/unwrap.h"

#include <pcap/pcap.h>
#include <stdlib.h>

struct filter {
    struct bpf_program program;
};

struct filter *filter_compile(const char *text, uint32_t link_type, struct error *error)
{
    bool is_raw = link_type == LINK_RAW || link_type == LINK_RAW_OF_OPENBSD;
    struct filter *filter = malloc(sizeof(*filter));
    pcap_t *compiler = pcap_open_dead(is_raw ? DLT_RAW : (int)link_type, LONGEST_RECORD_BYTES);
    bool is_compiled = filter && compiler &&
                       pcap_compile(compiler, &filter->program, text, 1, PCAP_NETMASK_UNKNOWN) == 0;
    if (!filter || !compiler)
        error_no_memory(error);
    else if (!is_compiled)
        error_set(error,
                  "--filter: \"%s\": %s; it takes tcpdump's language, as in \"host 192.0.2.1\", "
                  "and not Wireshark's",
                  text, pcap_geterr(compiler));
    if (compiler)
        pcap_close(compiler);
    if (is_compiled)
        return filter;
    free(filter);
    return NULL;
}

void filter_free(struct filter *filter)
{
    if (filter)
        pcap_freecode(&filter->program);
    free(filter);
}

bool filter_passes(const struct filter *filter, const uint8_t *data, uint32_t held_bytes,
                   uint32_t length)
{
    struct pcap_pkthdr header = {.caplen = held_bytes, .len = length};
    return pcap_offline_filter(&filter->program, &header, data) != 0;
}
