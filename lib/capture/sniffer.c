#include "capture/sniffer.h"

#include "base/clock.h"
#include "capture/filter.h"
#include "wire/unwrap.h"

#include <pcap/pcap.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL_BUFFER_BYTES (64 * MIB)

/* The kernel hands over a block that is not full after this long, or after twice that. */
#define BLOCK_WAIT_MS 20
#define LINGER_NS (3 * (BLOCK_WAIT_MS * NS_PER_MS))

#define FRAMES_PER_TURN 4096

struct sniffer {
    pcap_t *handle;
    const char *name;
    int64_t ns_per_fraction;
    bool is_rdma;
    struct filter *filter; /* for an RDMA device, which would not return while it rejects frames */

    struct capture *capture;
    int64_t start_ns, end_ns; /* the second counts from the first */
    int64_t frames, latest_ns, dropped;
    uint32_t last_drop_count;
};

static bool fail_to_open(const struct sniffer *sniffer, int status, struct error *error)
{
    const char *detail = pcap_geterr(sniffer->handle);
    error_set(error, "cannot capture on %s: %s", sniffer->name,
              detail[0] ? detail : pcap_statustostr(status));
    if (status == PCAP_ERROR_PERM_DENIED)
        error_append(error, "; it takes CAP_NET_RAW, so run rocebench with sudo");
    else if (status == PCAP_ERROR_NO_SUCH_DEVICE && strncmp(sniffer->name, "mlx", 3) == 0)
        error_append(error, "; an RDMA device takes a libpcap that was built with --enable-rdma");
    else if (status == PCAP_ERROR_NO_SUCH_DEVICE)
        error_append(error, "; `ip link` lists the interfaces");
    return false;
}

/*
 * The first compilation is for its message. The second is the device's own, which knows its VLANs.
 */
static bool set_filter(struct sniffer *sniffer, const char *text, struct error *error)
{
    struct filter *tried = filter_compile(text, sniffer_link_type(sniffer), error);
    struct bpf_program program;
    if (!tried || sniffer->is_rdma)
        return (sniffer->filter = tried) != NULL;
    filter_free(tried);
    if (pcap_compile(sniffer->handle, &program, text, 1, PCAP_NETMASK_UNKNOWN) != 0)
        return fail_to_open(sniffer, PCAP_ERROR, error);
    int status = pcap_setfilter(sniffer->handle, &program);
    pcap_freecode(&program);
    return status == 0 || fail_to_open(sniffer, status, error);
}

/* An RDMA device has neither nanoseconds nor a mode that does not block. It is polled instead. */
static bool activate(struct sniffer *sniffer, uint32_t snap_bytes, struct error *error)
{
    char message[PCAP_ERRBUF_SIZE];
    pcap_t *handle = sniffer->handle = pcap_create(sniffer->name, message);
    if (!handle)
        return error_set(error, "cannot capture on %s: %s", sniffer->name, message);
    pcap_set_snaplen(handle, (int)snap_bytes);
    pcap_set_promisc(handle, 1);
    pcap_set_timeout(handle, BLOCK_WAIT_MS);
    pcap_set_buffer_size(handle, KERNEL_BUFFER_BYTES);
    pcap_set_tstamp_precision(handle, PCAP_TSTAMP_PRECISION_NANO);
    int status = pcap_activate(handle);
    if (status < 0)
        return fail_to_open(sniffer, status, error);
    sniffer->is_rdma = pcap_fileno(handle) < 0;
    pcap_setnonblock(handle, 1, message);
    sniffer->ns_per_fraction =
        pcap_get_tstamp_precision(handle) == PCAP_TSTAMP_PRECISION_NANO ? 1 : NS_PER_US;
    return link_type_is_readable(sniffer_link_type(sniffer)) ||
           error_set(error, "%s has the link type %s; allowed: Ethernet, Linux cooked and raw IP",
                     sniffer->name, pcap_datalink_val_to_description_or_dlt(pcap_datalink(handle)));
}

struct sniffer *sniffer_open(const char *name, uint32_t snap_bytes, const char *filter,
                             struct error *error)
{
    struct sniffer *sniffer = calloc(1, sizeof(*sniffer));
    if (!sniffer) {
        error_no_memory(error);
        return NULL;
    }
    sniffer->name = name;
    sniffer->start_ns = clock_ns(CLOCK_REALTIME);
    if (activate(sniffer, snap_bytes, error) && (!filter || set_filter(sniffer, filter, error)))
        return sniffer;
    sniffer_close(sniffer);
    return NULL;
}

void sniffer_close(struct sniffer *sniffer)
{
    if (!sniffer)
        return;
    if (sniffer->handle)
        pcap_close(sniffer->handle);
    filter_free(sniffer->filter);
    free(sniffer);
}

uint32_t sniffer_link_type(const struct sniffer *sniffer)
{
    int link_type = pcap_datalink(sniffer->handle);
    return link_type == DLT_RAW ? LINK_RAW : (uint32_t)link_type;
}

/* A count would not do in place of the break: an RDMA device is polled only once it has run dry. */
static void take_frame(u_char *context, const struct pcap_pkthdr *header, const u_char *data)
{
    struct sniffer *sniffer = (struct sniffer *)context;
    int64_t time_ns = header->ts.tv_sec * NS_PER_SECOND +
                      header->ts.tv_usec * sniffer->ns_per_fraction - sniffer->start_ns;
    sniffer->latest_ns = time_ns;
    if (time_ns <= sniffer->end_ns &&
        (!sniffer->filter || filter_passes(sniffer->filter, data, header->caplen, header->len)))
        capture_add(sniffer->capture,
                    &(struct captured_frame){data, time_ns, header->caplen, header->len, 0});
    if (++sniffer->frames % FRAMES_PER_TURN == 0)
        pcap_breakloop(sniffer->handle);
}

/* An RDMA device always says 0. The kernel's count wraps. */
static void count_drops(struct sniffer *sniffer)
{
    struct pcap_stat counts;
    if (sniffer->is_rdma || pcap_stats(sniffer->handle, &counts) != 0)
        return;
    sniffer->dropped += counts.ps_drop + counts.ps_ifdrop - sniffer->last_drop_count;
    sniffer->last_drop_count = counts.ps_drop + counts.ps_ifdrop;
    capture_set_dropped(sniffer->capture, 0, sniffer->dropped);
}

bool sniffer_run(struct sniffer *sniffer, struct capture *capture, int64_t *duration_ns,
                 const struct sniffer_watch *watch, struct error *error)
{
    int64_t steady_start_ns =
        clock_ns(CLOCK_MONOTONIC) - (clock_ns(CLOCK_REALTIME) - sniffer->start_ns);
    int64_t now_ns = 0, counted_ns = 0;
    int64_t settled_ns = 0; /* all frames before this have been taken, however far behind it is */
    struct pollfd ready = {pcap_get_selectable_fd(sniffer->handle), POLLIN, 0};
    int status = 0;
    sniffer->capture = capture;
    sniffer->end_ns = *duration_ns;
    capture_set_start(capture, sniffer->start_ns);
    count_drops(sniffer);
    while (status != PCAP_ERROR && !capture_is_over(capture) && settled_ns <= sniffer->end_ns) {
        now_ns = clock_ns(CLOCK_MONOTONIC) - steady_start_ns;
        if (atomic_load(watch->interruptions) > 0)
            sniffer->end_ns = min_i64(sniffer->end_ns, now_ns);
        int waiting = status == PCAP_ERROR_BREAK ? 1 : poll(&ready, 1, BLOCK_WAIT_MS);
        status =
            waiting > 0 ? pcap_dispatch(sniffer->handle, -1, take_frame, (u_char *)sniffer) : 0;
        settled_ns = max_i64(
            settled_ns, (status == 0 && waiting >= 0 ? now_ns : sniffer->latest_ns) - LINGER_NS);
        if (now_ns - counted_ns >= BLOCK_WAIT_MS * NS_PER_MS) {
            counted_ns = now_ns;
            count_drops(sniffer);
            capture_write_some(capture, settled_ns);
            watch->show_progress(watch->context, now_ns, *duration_ns);
        }
    }
    *duration_ns = min_i64(now_ns, sniffer->end_ns);
    if (status == PCAP_ERROR)
        return error_set(error, "the capture on %s ended early: %s", sniffer->name,
                         pcap_geterr(sniffer->handle));
    count_drops(sniffer);
    return true;
}
