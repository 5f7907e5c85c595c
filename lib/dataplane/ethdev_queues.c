/* Deals a device's queues out to its roles, and sizes their pools. */
#include "dataplane/ethdev_setup.h"

#include <rte_ethdev.h>
#include <string.h>

#define TRANSMIT_DESCRIPTORS 1024
#define RECEIVE_DESCRIPTORS_PER_ANALYZER 4096
#define LEAST_RECEIVE_DESCRIPTORS 1024

/* Room for the frames of others, for tags that a switch adds, and for af_packet's whole slot. */
#define LEAST_RECEIVE_BYTES 2048
#define RECEIVE_SLACK_BYTES 512

static int64_t data_queue_count(const struct port_needs *needs)
{
    return __builtin_popcount(needs->queues & ~(1U << PORT_CONTROL_QUEUE));
}

/* A virtual device pairs its queues by number with another's, so all get the same. */
static int64_t wanted_transmit_queues(const struct trial_needs *needs, size_t index,
                                      const struct device *described)
{
    int64_t most = 1;
    for (size_t i = 0; i < needs->port_count; i++) {
        const struct port_needs *port = &needs->ports[i];
        if (i == index || described->kind == DEVICE_VIRTUAL)
            most = max_i64(most,
                           max_i64((int64_t)port->generators * data_queue_count(port) + 1,
                                   card_is_mlx5(&described->card) ? 0 : (int64_t)port->analyzers));
    }
    return most;
}

/* With too few queues, generators come before priorities, and the control queue is the first's. */
static void plan_senders(struct ethdev *device, const struct port_needs *needs)
{
    int64_t count = device->transmit_queue_count;
    bool has_control_queue = count > (int64_t)needs->generators;
    int64_t for_data = count - has_control_queue;
    device->sender_count = (size_t)min_i64((int64_t)needs->generators, for_data);
    device->control.queue_of[PORT_CONTROL_QUEUE] = (uint16_t)(has_control_queue ? for_data : 0);
    for (size_t i = 0; i < device->sender_count; i++) {
        int64_t each = for_data / (int64_t)device->sender_count, next = 0;
        FOR_EACH_BIT(queue, needs->queues & ~(1U << PORT_CONTROL_QUEUE))
            device->senders[i].queue_of[queue] =
                (uint16_t)((int64_t)i * each + min_i64(next++, each - 1));
    }
}

/*
 * Only with RSS do we choose the queues. Other devices may deliver on the twin of any that sends.
 */
void ethdev_plan_queues(struct ethdev *device, const struct device *described,
                        const struct trial_needs *needs, size_t index, uint16_t most_transmit,
                        uint16_t most_receive)
{
    const struct port_needs *port = &needs->ports[index];
    int64_t transmit = min_i64(wanted_transmit_queues(needs, index, described), most_transmit);
    int64_t receive = card_is_mlx5(&described->card) ? (int64_t)port->analyzers : transmit;
    if (strstr(described->name, "af_packet") || strstr(described->name, "pcap"))
        receive = most_receive;
    device->transmit_queue_count = (uint16_t)transmit;
    device->receive_queue_count = (uint16_t)min_i64(receive, most_receive);
    device->receiver_count = (size_t)min_i64((int64_t)port->analyzers, device->receive_queue_count);
    for (size_t i = 0; i < device->receiver_count; i++)
        device->receivers[i].first_receive_queue = device->receivers[i].next_receive_queue =
            (uint16_t)i;
    plan_senders(device, port);
}

static uint32_t receive_bytes(const struct trial_needs *needs)
{
    return (uint32_t)max_i64(needs->longest_bytes, LEAST_RECEIVE_BYTES) + RECEIVE_SLACK_BYTES;
}

static uint16_t receive_depth_of(const struct ethdev *device)
{
    int64_t queues_each =
        divide_up(device->receive_queue_count, max_i64(1, (int64_t)device->receiver_count));
    return (uint16_t)max_i64(LEAST_RECEIVE_DESCRIPTORS,
                             RECEIVE_DESCRIPTORS_PER_ANALYZER / power_of_two_above(queues_each));
}

struct buffer_counts {
    int64_t transmit, control, receive;
};

/* On a loopback, any port's analyzers may free a buffer, and their lcores' caches keep some. */
static struct buffer_counts count_buffers(const struct ethdev *device,
                                          const struct trial_needs *needs, int64_t transmit_depth,
                                          int64_t receive_depth)
{
    int64_t lcores = (int64_t)(device->sender_count + device->receiver_count) + 1;
    int64_t cached = lcores * POOL_CACHED_PER_LCORE;
    int64_t per_sender = 0;
    for (size_t i = 0; i < needs->port_count; i++)
        per_sender = max_i64(per_sender, data_queue_count(&needs->ports[i]));
    return (struct buffer_counts){
        (int64_t)device->sender_count * per_sender *
                (transmit_depth + OUTBOXES_PER_QUEUE * PORT_BURST_FRAMES) +
            cached,
        transmit_depth + cached,
        device->receive_queue_count * (receive_depth + PORT_BURST_FRAMES) + cached,
    };
}

int64_t ethdev_memory_bytes(const struct trial_needs *needs, size_t index,
                            const struct device *described)
{
    struct ethdev planned = {0};
    uint16_t wanted = (uint16_t)wanted_transmit_queues(needs, index, described);
    ethdev_plan_queues(&planned, described, needs, index, wanted,
                       RTE_MAX(wanted, (uint16_t)needs->ports[index].analyzers));
    struct buffer_counts counts =
        count_buffers(&planned, needs, TRANSMIT_DESCRIPTORS, receive_depth_of(&planned));
    return (counts.transmit + counts.control + counts.receive) *
               pool_buffer_bytes(receive_bytes(needs)) +
           8 * MIB;
}

static bool create_pool(const struct ethdev *device, struct pool *pool, const char *use,
                        int64_t count, uint32_t frame_bytes, int numa_node, struct error *error)
{
    char name[RTE_MEMPOOL_NAMESIZE];
    snprintf(name, sizeof(name), "%s%u", use, device->id);
    return pool_create(pool, name, count, frame_bytes, numa_node, error);
}

bool ethdev_set_up_queues(struct ethdev *device, const struct trial_needs *needs, int numa_node,
                          struct error *error)
{
    numa_node = numa_node == SOCKET_ID_ANY ? needs->default_numa_node : numa_node;
    uint16_t receive_depth = receive_depth_of(device), transmit_depth = TRANSMIT_DESCRIPTORS;
    if (!ethdev_succeeded(
            rte_eth_dev_adjust_nb_rx_tx_desc(device->id, &receive_depth, &transmit_depth),
            "size its queues", error))
        return false;
    struct buffer_counts counts = count_buffers(device, needs, transmit_depth, receive_depth);
    if (!create_pool(device, &device->transmit_pool, "tx", counts.transmit, needs->longest_bytes,
                     numa_node, error) ||
        !create_pool(device, &device->control_pool, "control", counts.control, receive_bytes(needs),
                     numa_node, error) ||
        !create_pool(device, &device->receive_pool, "rx", counts.receive, receive_bytes(needs),
                     numa_node, error))
        return false;
    device->control.port.buffer_bytes = receive_bytes(needs);

    int status = 0;
    for (uint16_t queue = 0; status == 0 && queue < device->receive_queue_count; queue++)
        status = rte_eth_rx_queue_setup(device->id, queue, receive_depth, (unsigned)numa_node, NULL,
                                        device->receive_pool.mempool);
    for (uint16_t queue = 0; status == 0 && queue < device->transmit_queue_count; queue++)
        status =
            rte_eth_tx_queue_setup(device->id, queue, transmit_depth, (unsigned)numa_node, NULL);
    return ethdev_succeeded(status, "set up its queues", error);
}

void ethdev_free_pools(struct ethdev *device)
{
    pool_free(&device->transmit_pool);
    pool_free(&device->control_pool);
    pool_free(&device->receive_pool);
}
