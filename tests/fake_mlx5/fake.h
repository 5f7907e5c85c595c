/*
 * A stand-in for mlx5 cards, their DPDK driver and their kernel driver, for LD_PRELOAD. It follows
 * DPDK 22.11's drivers/net/mlx5 and the kernel's mlx5_core, and has not been compared with a card.
 *
 * FAKE_MLX5_PORTS names a file with a line of `key=value` words for each port, and FAKE_MLX5_LOG
 * the file that gets a line of JSON for each event. Times are CLOCK_MONOTONIC_RAW since loading.
 */
#pragma once

#include "settings.h"

#include <libmnl/libmnl.h>
#include <pthread.h>
#include <rte_ethdev.h>
#include <stdatomic.h>
#include <stdbool.h>

#define FAKE_MOST_PORTS 8
#define FAKE_MOST_QUEUES 64
#define FAKE_MOST_COUNTERS 160
#define FAKE_PRIORITIES 8
#define FAKE_DSCPS 64
#define FAKE_MOST_MTU 9978
#define FAKE_NEVER INT64_MAX
#define FAKE_SECOND_NS INT64_C(1000000000)

struct fake_port;

/* In both rings the positions only grow, and a slot is a position modulo the size. */
struct fake_tx_queue {
    struct fake_port *port;
    struct fake_descriptor {
        struct rte_mbuf *mbuf;
        int64_t handed_ns, due_ns;
    } * ring;
    uint64_t size, freed, sent, handed;
    int64_t last_left_ns;
};

struct fake_rx_queue {
    struct fake_port *port;
    struct rte_mempool *pool;
    struct fake_completion {
        struct rte_mbuf *mbuf;
        int64_t arrived_ns;
    } * ring;
    uint64_t size, taken, filled;
};

/* What the DPDK driver holds for a probed port. */
struct fake_driver {
    bool is_probed, is_configured, is_started, is_promiscuous, has_mprq, is_pacing;
    int64_t pacing_ns; /* tx_pp */
    struct rte_eth_conf conf;
    uint16_t rx_count, tx_count;
    struct fake_rx_queue rx[FAKE_MOST_QUEUES];
    struct fake_tx_queue tx[FAKE_MOST_QUEUES];
    void *rx_handles[FAKE_MOST_QUEUES], *tx_handles[FAKE_MOST_QUEUES];
    int stamp_offset;
    uint64_t rx_stamp_flag, tx_stamp_flag;
    struct rte_eth_stats stats;
};

/* The MAC's timer for one priority. */
struct fake_pause {
    int64_t until_ns, asked_ns;
};

struct fake_port {
    struct fake_settings is; /* its MTU, PFC mask and global pause follow what the program sets */
    struct fake_driver driver;
    uint8_t priority_of_dscp[FAKE_DSCPS];
    bool has_dscp_entry[FAKE_DSCPS];
    int64_t trained_ns, link_free_ns, load_frames;
    struct fake_pause pauses[FAKE_PRIORITIES];
    struct fake_counter {
        char name[32];
        uint64_t value;
        int needs_pfc_on; /* the priority, or -1 */
    } counters[FAKE_MOST_COUNTERS];
    size_t counter_count;
};

/* One lock covers all that changes while lcores run. */
extern struct fake_world {
    pthread_mutex_t lock;
    struct fake_port ports[FAKE_MOST_PORTS];
    size_t port_count;
    _Atomic int64_t load_began_ns; /* when the first UDP frame left a port */
} fake;

#define FOR_EACH(port, world)                                                                      \
    for (struct fake_port *port = (world).ports; port < (world).ports + (world).port_count; port++)

/* config.c */
struct fake_port *fake_port_at(const char *address);
struct fake_port *fake_port_named(const char *interface);
struct rte_ether_addr fake_port_mac(const struct fake_port *port);
int64_t fake_moment_ns(int64_t into_load_ns); /* FAKE_NEVER for 0, and before the load */

/* log.c: `fields` is the inside of a JSON object. */
void fake_log_open(void);
void fake_log(const struct fake_port *port, const char *event, const char *fields, ...)
    __attribute__((format(printf, 3, 4)));
void fake_log_state(const struct fake_port *port, const char *event);
void fake_log_flush(void);

/* clock.c */
int64_t fake_now_ns(void);
uint64_t fake_stamp(const struct fake_port *port, int64_t time_ns);
int fake_read_clock(const struct fake_port *port, uint64_t *ticks);
int64_t fake_time_of_stamp_ns(const struct fake_port *port, uint64_t stamp, int64_t now_ns);

/* devargs.c */
int fake_probe(const char *devargs);
bool fake_waits_on_time(const struct fake_port *port);

/* frame.c */
struct fake_frame {
    uint8_t *data, *ip, *udp; /* NULL for a header that it lacks */
    uint32_t length;
    bool is_ipv6, is_mac_control;
    uint8_t pcp, tos;
};
struct fake_frame fake_frame_of(const struct rte_mbuf *mbuf);
unsigned fake_frame_priority(const struct fake_frame *frame, const struct fake_port *port);
uint32_t fake_frame_hash(const struct fake_frame *frame, uint64_t rss_types);
void fake_frame_mark(const struct fake_frame *frame);

/* link.c */
struct fake_port *fake_peer(const struct fake_port *port);
bool fake_has_link(const struct fake_port *port, int64_t time_ns);
void fake_retrain(struct fake_port *port);
uint8_t fake_pfc_mask(const struct fake_port *port, int64_t time_ns);

/* wire.c: moves every frame that has left by now. Under the lock, as are the next two groups. */
void fake_advance(int64_t now_ns);

/* receive.c and transmit.c */
void fake_receive(struct fake_port *port, const struct fake_frame *frame, int64_t arrived_ns);
bool fake_rx_fill(struct fake_rx_queue *queue);
void fake_rx_empty(struct fake_rx_queue *queue);
void fake_tx_empty(struct fake_tx_queue *queue);
uint16_t fake_rx_burst(void *handle, struct rte_mbuf **mbufs, uint16_t most);
uint16_t fake_tx_burst(void *handle, struct rte_mbuf **mbufs, uint16_t count);

/* counters.c: a name may have one %u, for the priority. */
void fake_counters_init(struct fake_port *port);
uint64_t *fake_counter(struct fake_port *port, const char *name, unsigned priority);
size_t fake_counters_list(struct fake_port *port, struct fake_counter *listed);

/* dcb.c and devlink.c: each fills in a reply's payload, and returns 0 or a negative errno. */
bool fake_trusts_dscp(const struct fake_port *port);
int fake_answer_dcb(const struct nlmsghdr *request, struct nlmsghdr *reply);
int fake_answer_generic(const struct nlmsghdr *request, struct nlmsghdr *reply);

/* netlink.c */
const struct nlattr *fake_attribute(const struct nlmsghdr *message, size_t header_bytes,
                                    uint16_t type);
