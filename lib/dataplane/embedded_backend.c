/* Sizes and builds the embedded fabric, and a ring port for each of its NICs. */
#include "dataplane/backend.h"
#include "dataplane/ring_port.h"
#include "fabric/wiring.h"
#include "port/role.h"

#include <rte_mbuf_dyn.h>
#include <stdlib.h>

/* A transmit ring holds a few polls' worth: enough to keep the link busy, and little latency. */
#define RING_SPAN_NS (4 * POLL_PERIOD_NS)
#define LEAST_RING_DEPTH 128

/* On a real clock the rings must also cover for an lcore that loses its CPU. */
#define REALTIME_TRANSMIT_DEPTH 1024
#define REALTIME_RECEIVE_DEPTH 16384
#define REALTIME_FRAMES_PER_S 400000 /* through the whole fabric, with room to spare */

#define MOST_GROWING_POOL_BYTES (8 * GIB)
#define MOST_FIXED_POOL_BYTES (512 * MIB)
#define PAUSE_BUFFERS_PER_PORT REALTIME_RECEIVE_DEPTH
#define PAUSE_BUFFERS_OF_CABLES (64 * (int64_t)MOST_CABLES)

struct embedded {
    struct wiring_plan wiring;
    struct nic_settings nics[MOST_PORTS];
    int64_t frame_buffers, pause_buffers;
    struct pool frames, pauses;
    struct ring_port ports[MOST_PORTS];
};

static int64_t frames_in(int64_t span_ns, int64_t speed_bps, uint32_t frame_bytes)
{
    return scale_i64(span_ns, speed_bps, 8 * wire_bytes(frame_bytes) * NS_PER_SECOND) + 1;
}

static size_t ring_depth(const struct dataplane_settings *settings, const struct nic_settings *nic,
                         uint32_t frame_bytes, int64_t realtime_depth)
{
    int64_t least = settings->is_realtime ? realtime_depth : LEAST_RING_DEPTH;
    int64_t frames = frames_in(RING_SPAN_NS + nic->jitter_ns, nic->speed_bps, frame_bytes);
    return (size_t)power_of_two_above(max_i64(frames, least));
}

static struct nic_settings plan_nic(const struct dataplane *dataplane, const struct trial *trial,
                                    size_t index)
{
    const struct dataplane_settings *settings = &dataplane->settings;
    const struct embedded *embedded = dataplane->backend_state;
    const struct switch_model *model = &settings->switches->common->model;
    const struct port_needs *needs = &dataplane->needs.ports[index];
    struct nic_settings nic = {
        .model = settings->nic_model,
        .index = index,
        .speed_bps = embedded->wiring.speeds_bps[index],
        .jitter_ns = model->jitter_ns,
        .loss_ppb = model->tester.loss_ppb,
        .most_bps = model->tester.most_bps,
        .seed = (uint64_t)trial->seed,
    };
    nic.receive_depth = ring_depth(settings, &nic, ETHERNET_SHORTEST_BYTES, REALTIME_RECEIVE_DEPTH);
    FOR_EACH_BIT(queue, needs->queues)
        nic.transmit_depth[queue] =
            ring_depth(settings, &nic, needs->shortest_bytes[queue], REALTIME_TRANSMIT_DEPTH);
    return nic;
}

/* The most that one port of a switch can have in it, and on its cable. */
static int64_t most_frames_of_socket(const struct dataplane *dataplane,
                                     const struct fabric_socket *socket, int64_t speed_bps)
{
    const struct switch_rules *rules = &socket->rules;
    int64_t class_count =
        (int64_t)dataplane->settings.switches->of[socket->home]->classes.count + 1;
    uint32_t frame_bytes = dataplane->needs.shortest_bytes;
    int64_t buffered_bytes = rules->queue_limit_bytes;
    FOR_EACH_BIT(priority, rules->lossless_priorities)
        buffered_bytes = max_i64(buffered_bytes, rules->ingress[priority].buffer_bytes);
    int64_t flight_ns = (2 * rules->cable_ps + rules->latency_ps) / PS_PER_NS;
    return 2 * class_count * buffered_bytes / frame_bytes +
           frames_in(flight_ns, speed_bps, frame_bytes);
}

static int64_t most_frames_of_nic(const struct nic_settings *nic)
{
    int64_t frames = (int64_t)nic->receive_depth + 2 * POOL_CACHED_PER_LCORE;
    for (size_t queue = 0; queue < PORT_QUEUE_COUNT; queue++)
        frames += (int64_t)nic->transmit_depth[queue] + OUTBOXES_PER_QUEUE * PORT_BURST_FRAMES;
    return frames;
}

static void plan_pools(const struct dataplane *dataplane, struct embedded *embedded)
{
    const struct trial_needs *needs = &dataplane->needs;
    const struct wiring_plan *wiring = &embedded->wiring;
    for (size_t i = 0; i < needs->port_count; i++)
        embedded->frame_buffers +=
            most_frames_of_nic(&embedded->nics[i]) +
            most_frames_of_socket(dataplane, &wiring->sockets[i], wiring->speeds_bps[i]);
    FOR_EACH(cable, wiring->cables)
        for (size_t end = 0; end < 2; end++)
            embedded->frame_buffers +=
                most_frames_of_socket(dataplane, &cable->ends[end], cable->speed_bps);

    int64_t most_bytes =
        dataplane->settings.is_realtime ? MOST_FIXED_POOL_BYTES : MOST_GROWING_POOL_BYTES;
    embedded->frame_buffers =
        min_i64(embedded->frame_buffers, most_bytes / pool_buffer_bytes(needs->longest_bytes));
    embedded->pause_buffers = (int64_t)needs->port_count * PAUSE_BUFFERS_PER_PORT +
                              (wiring->cables.count ? PAUSE_BUFFERS_OF_CABLES : 0);
}

static bool plan_fabric(const struct dataplane *dataplane, const struct trial *trial,
                        struct error *error)
{
    struct embedded *embedded = dataplane->backend_state;
    embedded->wiring.switches = dataplane->settings.switches;
    embedded->wiring.usual_speed_bps = dataplane->settings.speed_bps;
    for (size_t i = 0; i < trial->ports.count; i++) {
        if (!wiring_add_port(&embedded->wiring, trial->ports.items[i].name, error))
            return false;
        embedded->nics[i] = plan_nic(dataplane, trial, i);
    }
    if (!wiring_add_cables(&embedded->wiring, error))
        return false;
    plan_pools(dataplane, embedded);
    return true;
}

static bool plan(struct dataplane *dataplane, const struct trial *trial, struct eal_needs *needs,
                 struct error *error)
{
    struct embedded *embedded = dataplane->backend_state = calloc(1, sizeof(*embedded));
    if (!embedded)
        return error_no_memory(error);
    if (!plan_fabric(dataplane, trial, error))
        return false;

    /* Only the pools' rings of pointers are in DPDK's memory, and each is a power of two. */
    int64_t frame_buffers = dataplane->settings.is_renewed
                                ? MOST_GROWING_POOL_BYTES / pool_buffer_bytes(0)
                                : embedded->frame_buffers;
    needs->memory_bytes = 2 * (int64_t)sizeof(void *) *
                          (frame_buffers + embedded->pause_buffers + PAUSE_BUFFERS_OF_CABLES);
    if (!dataplane->settings.is_realtime)
        return true;

    struct placement *placement = &dataplane->placement;
    placement->jobs[placement->job_count++] = (struct job){JOB_FABRIC, .numa_node = NO_NUMA_NODE};
    for (size_t i = 0; i < trial->ports.count; i++)
        port_needs_add_jobs(&dataplane->needs.ports[i],
                            (struct job){.port = i, .numa_node = NO_NUMA_NODE}, placement);
    for (size_t i = 0; i < placement->job_count; i++)
        dataplane->wanted_lcores += !placement->jobs[i].is_light;
    return true;
}

static bool allocate_pause_frame(void *context, struct fabric_frame *frame)
{
    if (!pool_take(context, &frame->buffer, 1))
        return false;
    frame->data = rte_pktmbuf_mtod((struct rte_mbuf *)frame->buffer, uint8_t *);
    return true;
}

static void release_frame(void *context, void *buffer)
{
    (void)context;
    mbufs_release(NULL, &buffer, 1);
}

static void open_port(struct dataplane *dataplane, size_t index, struct stamp_field stamp)
{
    struct embedded *embedded = dataplane->backend_state;
    embedded->ports[index] = (struct ring_port){
        .port = {.operations = &RING_PORT_OPERATIONS,
                 .mac = fabric_nic_mac(index),
                 .speed_bps = embedded->nics[index].speed_bps,
                 .counter_reading_ns = NIC_COUNTER_READING_NS,
                 .time_source = "model",
                 .stamps_on_arrival = true,
                 .obeys_pause = true,
                 .shows_pause_frames = dataplane->settings.nic_model == NIC_TRANSPARENT},
        .nic = fabric_nic(dataplane->fabric, index),
        .pool = &embedded->frames,
        .clock = &dataplane->clock,
        .stamp = stamp,
        .least_frames =
            dataplane->settings.is_realtime ? REALTIME_TRANSMIT_DEPTH : LEAST_RING_DEPTH,
        /* Depths are rounded up to a power of two, so this never binds frames of one length. */
        .most_bytes = scale_i64(2 * (RING_SPAN_NS + embedded->nics[index].jitter_ns),
                                embedded->nics[index].speed_bps, 8 * NS_PER_SECOND),
    };
    struct port *port = &embedded->ports[index].port;
    dataplane->ports[index] =
        (struct open_port){.control = port,
                           .senders = {port},
                           .receivers = {port},
                           .sender_count = dataplane->needs.ports[index].generators,
                           .receiver_count = 1,
                           .numa_node = NO_NUMA_NODE,
                           .pool_numa_node = NO_NUMA_NODE};
}

static bool open_ports(struct dataplane *dataplane, const struct trial *trial, struct error *error)
{
    struct embedded *embedded = dataplane->backend_state;
    struct stamp_field stamp;
    if (rte_mbuf_dyn_rx_timestamp_register(&stamp.offset, &stamp.flag) != 0)
        return error_set(error, "DPDK has no room for a timestamp in its mbufs");
    if (!pool_create_embedded(
            &embedded->frames, "frames", embedded->frame_buffers, dataplane->needs.longest_bytes,
            dataplane->clock.is_virtual ? POOL_ONE_THREAD : POOL_ANY_THREADS, error) ||
        !pool_create_embedded(&embedded->pauses, "pauses", embedded->pause_buffers,
                              PAUSE_FRAME_BYTES, POOL_ONE_THREAD_ALLOCATES, error))
        return false;

    const struct wiring_plan *wiring = &embedded->wiring;
    dataplane->fabric = fabric_create(&(struct fabric_settings){
        .port_count = trial->ports.count,
        .switch_count = wiring->switches->count,
        .cable_count = wiring->cables.count,
        .nics = embedded->nics,
        .sockets = wiring->sockets,
        .next_hops = wiring->next_hops,
        .cables = wiring->cables.items,
        .sprays = wiring->switches->topology && wiring->switches->topology->ecmp == ECMP_BY_PACKET,
        .seed = (uint64_t)trial->seed,
        .buffers = {&embedded->pauses, allocate_pause_frame, release_frame},
    });
    if (!dataplane->fabric)
        return error_no_memory(error);
    for (size_t i = 0; i < trial->ports.count; i++) {
        open_port(dataplane, i, stamp);
        embedded->ports[i].nic->qos = trial->ports.items[i].qos;
    }
    return true;
}

static void describe(const struct dataplane *dataplane, size_t index, struct trial_port *port)
{
    const struct embedded *embedded = dataplane->backend_state;
    port->cable_mm = embedded->wiring.sockets[index].rules.cable_ps / CABLE_PS_PER_MM;
    port->can_set_qos = !dataplane->settings.switches->common->model.tester.has_fixed_qos;
    if (dataplane->settings.is_realtime)
        port->stream_frames_per_s = port->port_frames_per_s =
            REALTIME_FRAMES_PER_S / (int64_t)dataplane->needs.port_count;
}

/* Long frames in a ring that is sized for short ones would only wait there. */
static bool prepare(struct dataplane *dataplane, const struct trial *trial, struct error *error)
{
    struct embedded *embedded = dataplane->backend_state;
    struct trial_needs needs;
    (void)error;
    trial_needs_measure(&needs, trial);
    fabric_expect_reading(dataplane->fabric,
                          dataplane->clock.is_virtual && trial->icrc_checking == ICRC_CHECK_ALL);
    for (size_t i = 0; i < trial->ports.count; i++) {
        const struct nic_settings *nic = &embedded->nics[i];
        if (trial->ports.items[i].can_set_qos)
            embedded->ports[i].nic->qos = trial->ports.items[i].qos;
        FOR_EACH_BIT(queue, needs.ports[i].queues) {
            size_t depth =
                ring_depth(&dataplane->settings, nic, needs.ports[i].shortest_bytes[queue],
                           REALTIME_TRANSMIT_DEPTH);
            embedded->ports[i].unused_slots[queue] =
                max_i64(0, (int64_t)nic->transmit_depth[queue] - (int64_t)depth);
        }
    }
    return true;
}

static void tear_down(struct dataplane *dataplane)
{
    struct embedded *embedded = dataplane->backend_state;
    fabric_free(dataplane->fabric);
    dataplane->fabric = NULL;
    wiring_free(&embedded->wiring);
    pool_free(&embedded->frames);
    pool_free(&embedded->pauses);
    memset(embedded, 0, sizeof(*embedded));
}

bool embedded_rebuild(struct dataplane *dataplane, const struct trial *trial, struct error *error)
{
    tear_down(dataplane);
    return plan_fabric(dataplane, trial, error) && open_ports(dataplane, trial, error);
}

bool embedded_collect(struct dataplane *dataplane, struct result *result)
{
    const struct embedded *embedded = dataplane->backend_state;
    result->model = fabric_take_counts(dataplane->fabric);
    return wiring_map_traffic(&embedded->wiring, dataplane->fabric, result);
}

static void close_ports(struct dataplane *dataplane)
{
    if (dataplane->backend_state)
        tear_down(dataplane);
    free(dataplane->backend_state);
}

const struct backend EMBEDDED_BACKEND = {plan, open_ports, NULL, describe, prepare, close_ports};
