/* The responding end of one reliable connection, on the first RDMA device.
 *
 * Its buffer starts as the file MEMORY. It prints a line of JSON once the QP is ready. On SIGTERM
 * it saves the buffer to that file, and prints a line about what it received.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: rdma_peer MEMORY OWN_GID FAR_GID FAR_QPN PSN MTU RECEIVES RECEIVE_BYTES\n"
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

enum { PORT = 1, BUFFER_BYTES = 256 * 1024, MOST_RECEIVES = 256, MOST_READS = 16 };
enum { RNR_TIMER_20_MS = 22, TICK_NS = 100 * 1000 * 1000 };

struct options {
    const char *memory_path;
    union ibv_gid own_gid, far_gid;
    uint32_t far_qpn, psn, mtu_bytes;
    uint32_t receives, receive_bytes; /* posted at a time, and the room in each */
};

struct peer {
    struct ibv_mr *region;
    struct ibv_qp *qp;
    uint32_t posted, received, received_bytes;
};

static uint8_t buffer[BUFFER_BYTES];

static void need(bool has_worked, const char *what)
{
    if (has_worked)
        return;
    fprintf(stderr, "rdma_peer: cannot %s: %s\n", what, strerror(errno));
    exit(EXIT_FAILURE);
}

/* For the verbs that return their error number. */
static void need_zero(int error, const char *what)
{
    errno = error;
    need(error == 0, what);
}

static bool parse_number(const char *text, uint32_t *number)
{
    char *end;
    *number = (uint32_t)strtoul(text, &end, 0);
    return end != text && !*end;
}

static bool parse_options(struct options *options, char **words)
{
    options->memory_path = words[0];
    return inet_pton(AF_INET6, words[1], options->own_gid.raw) == 1 &&
           inet_pton(AF_INET6, words[2], options->far_gid.raw) == 1 &&
           parse_number(words[3], &options->far_qpn) && parse_number(words[4], &options->psn) &&
           parse_number(words[5], &options->mtu_bytes) &&
           parse_number(words[6], &options->receives) &&
           parse_number(words[7], &options->receive_bytes);
}

static void load_buffer(const char *path)
{
    FILE *file = fopen(path, "rb");
    need(file && fread(buffer, sizeof(buffer), 1, file) == 1 && fclose(file) == 0, "load memory");
}

static void save_buffer(const char *path)
{
    FILE *file = fopen(path, "wb");
    need(file && fwrite(buffer, sizeof(buffer), 1, file) == 1 && fclose(file) == 0, "save memory");
}

static struct peer open_peer(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    need(devices && devices[0], "find an RDMA device");
    struct ibv_context *context = ibv_open_device(devices[0]);
    need(context, "open the device");
    ibv_free_device_list(devices);

    struct ibv_pd *domain = ibv_alloc_pd(context);
    struct ibv_cq *queue = ibv_create_cq(context, MOST_RECEIVES, NULL, NULL, 0);
    need(domain && queue, "make a protection domain and a completion queue");
    struct ibv_qp_init_attr wanted = {
        .send_cq = queue,
        .recv_cq = queue,
        .cap = {.max_send_wr = 1, .max_recv_wr = MOST_RECEIVES, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC,
    };
    struct peer peer = {.region = ibv_reg_mr(domain, buffer, sizeof(buffer), ACCESS),
                        .qp = ibv_create_qp(domain, &wanted)};
    need(peer.region && peer.qp, "register the buffer and make a QP");
    return peer;
}

static uint8_t index_of_gid(struct ibv_context *context, const union ibv_gid *wanted)
{
    for (uint8_t index = 0;; index++) {
        union ibv_gid gid;
        need(index < UINT8_MAX && ibv_query_gid(context, PORT, index, &gid) == 0, "find OWN_GID");
        if (memcmp(gid.raw, wanted->raw, sizeof(gid.raw)) == 0)
            return index;
    }
}

static enum ibv_mtu path_mtu_of(uint32_t bytes)
{
    enum ibv_mtu mtu = IBV_MTU_256;
    for (; bytes > 256; bytes /= 2)
        mtu++;
    return mtu;
}

/* A QP that only responds needs no state beyond "ready to receive". */
static void connect_qp(struct ibv_qp *qp, const struct options *options)
{
    struct ibv_qp_attr initial = {
        .qp_state = IBV_QPS_INIT, .qp_access_flags = ACCESS, .port_num = PORT};
    need_zero(ibv_modify_qp(qp, &initial,
                            IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
              "initialise the QP");
    struct ibv_global_route route = {.dgid = options->far_gid,
                                     .sgid_index = index_of_gid(qp->context, &options->own_gid),
                                     .hop_limit = 64};
    struct ibv_qp_attr ready = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = path_mtu_of(options->mtu_bytes),
        .dest_qp_num = options->far_qpn,
        .rq_psn = options->psn,
        .max_dest_rd_atomic = MOST_READS,
        .min_rnr_timer = RNR_TIMER_20_MS,
        .ah_attr = {.grh = route, .is_global = 1, .port_num = PORT},
    };
    need_zero(ibv_modify_qp(qp, &ready,
                            IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
              "connect the QP");
}

/* Each lies after the one before it in the buffer. */
static void post_receives(struct peer *peer, const struct options *options)
{
    for (uint32_t i = 0; i < options->receives; i++, peer->posted++) {
        struct ibv_sge room = {(uintptr_t)buffer + (uint64_t)peer->posted * options->receive_bytes,
                               options->receive_bytes, peer->region->lkey};
        struct ibv_recv_wr request = {.sg_list = &room, .num_sge = 1}, *refused;
        need_zero(ibv_post_recv(peer->qp, &request, &refused), "post a receive");
    }
}

static void take_completions(struct peer *peer)
{
    for (struct ibv_wc completion; ibv_poll_cq(peer->qp->recv_cq, 1, &completion) == 1;) {
        if (completion.status == IBV_WC_SUCCESS) {
            peer->received++;
            peer->received_bytes += completion.byte_len;
        }
    }
}

/* More receives come only a whole tick after the last is used, so a sender meets RNR NAKs. */
static void serve_until(const sigset_t *stop, struct peer *peer, const struct options *options)
{
    while (sigtimedwait(stop, NULL, &(struct timespec){.tv_nsec = TICK_NS}) < 0) {
        if (peer->received == peer->posted)
            post_receives(peer, options);
        take_completions(peer);
    }
    take_completions(peer);
}

int main(int argc, char **argv)
{
    struct options options;
    if (argc != 9 || !parse_options(&options, argv + 1)) {
        fputs(USAGE, stderr);
        return EXIT_FAILURE;
    }
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);

    load_buffer(options.memory_path);
    struct peer peer = open_peer();
    connect_qp(peer.qp, &options);
    post_receives(&peer, &options);
    printf("{\"qpn\": %" PRIu32 ", \"rkey\": %" PRIu32 ", \"buffer\": %" PRIuPTR "}\n",
           peer.qp->qp_num, peer.region->rkey, (uintptr_t)buffer);
    fflush(stdout);

    serve_until(&stop, &peer, &options);
    need_zero(ibv_destroy_qp(peer.qp), "destroy the QP");
    save_buffer(options.memory_path);
    printf("{\"messages\": %" PRIu32 ", \"bytes\": %" PRIu32 "}\n", peer.received,
           peer.received_bytes);
    return EXIT_SUCCESS;
}
