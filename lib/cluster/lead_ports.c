/*
 * The leader's runner, but for running a trial: it opens, describes, probes and closes the ports.
 */
#include "cluster/leader.h"

#include "base/format.h"
#include "cluster/records.h"
#include "trial/path_advice.h"

#include <string.h>

/* With clocks further apart, the NICs' stamps are no better than software's. */
#define MOST_SYNC_ERROR_FOR_STAMPS_NS NS_PER_US

/* One core, with its second thread. */
#define BOUND_CPUS 2

struct opening {
    struct dataplane_settings settings;
    struct trial trial;
};

static void write_opening(struct leader *leader, int rank, const void *context,
                          struct parcel *order)
{
    struct opening opening = *(const struct opening *)context;
    struct source testbed = {leader->testbed->document.name, leader->testbed->document.text};
    (void)rank;
    parcel_text(order, &testbed.name);
    parcel_text(order, &testbed.text);
    parcel_settings(order, &opening.settings);
    parcel_trial(order, &opening.trial);
}

static void take_ports(struct leader *leader, const struct trial *placed, int rank)
{
    for (size_t i = 0; i < placed->ports.count; i++) {
        struct trial_port port;
        PARCEL(&leader->replies[rank], port);
        if (placed->ports.items[i].rank == rank)
            leader->described[i] = port;
    }
}

static int64_t worst_sync_error_ns(const struct leader *leader)
{
    int64_t worst_ns = 0;
    for (size_t rank = 1; rank < leader->roster.count; rank++)
        worst_ns = max_i64(worst_ns, leader->clocks[rank].latest.error_ns);
    return worst_ns;
}

/* Hosts may fit frames to their interfaces, and the narrowest counts for all. */
static void describe_ports(struct trial_runner *runner, struct trial *trial)
{
    const struct leader *leader = (struct leader *)runner;
    int64_t mtu_bytes = INT64_MAX;
    for (size_t i = 0; i < trial->ports.count; i++)
        mtu_bytes = min_i64(mtu_bytes, leader->described[i].mtu_bytes);
    for (size_t i = 0; i < trial->ports.count; i++) {
        struct trial_port *port = &trial->ports.items[i], described = leader->described[i];
        memcpy(described.gateways, port->gateways, sizeof(port->gateways));
        described.qos = port->qos;
        described.rank = 0;
        described.mtu_bytes = mtu_bytes;
        described.stamps_on_arrival &= worst_sync_error_ns(leader) <= MOST_SYNC_ERROR_FOR_STAMPS_NS;
        *port = described;
    }
}

static void write_trial(struct leader *leader, int rank, const void *context, struct parcel *order)
{
    struct trial trial = *(const struct trial *)context;
    (void)leader;
    (void)rank;
    parcel_trial(order, &trial);
}

/* Its receiver knows whether a probe crossed, any rank that one went astray, and its sender a
 * remote's address. */
static void take_paths(struct parcel *reply, const struct trial *placed, int rank,
                       bool *went_astray)
{
    FOR_EACH(stream, placed->streams) {
        enum path_state state;
        bool has_remote_mac;
        struct mac_address remote_mac;
        PARCEL(reply, state);
        PARCEL(reply, has_remote_mac);
        PARCEL(reply, remote_mac);
        went_astray[stream->index] |= state == PATH_ASTRAY;
        if (placed->ports.items[stream->to].rank == rank)
            stream->path_state = state;
        if (placed->ports.items[stream->from].rank == rank) {
            stream->has_remote_mac = has_remote_mac;
            stream->remote.mac = remote_mac;
        }
    }
}

static bool reach(struct trial_runner *runner, struct trial *trial, struct error *error)
{
    struct leader *leader = (struct leader *)runner;
    struct trial_port ports[MOST_PORTS];
    struct trial placed = leader_place_trial(leader, trial, ports);
    bool went_astray[MOST_STREAMS] = {false};
    char text[640];
    FOR_EACH(stream, trial->streams)
        stream->path_state = PATH_UNPROBED;
    if (!leader_order(leader, LETTER_REACH, write_trial, &placed, error))
        return false;
    for (int rank = 0; (size_t)rank < leader->roster.count; rank++) {
        take_ports(leader, &placed, rank);
        take_paths(&leader->replies[rank], &placed, rank, went_astray);
    }
    for (size_t i = 0; i < trial->ports.count; i++)
        memcpy(trial->ports.items[i].gateways, leader->described[i].gateways,
               sizeof(ports[i].gateways));
    FOR_EACH(stream, trial->streams) {
        if (went_astray[stream->index] && stream->path_state > PATH_ASTRAY)
            stream->path_state = PATH_ASTRAY;
        if (path_advice(trial, stream, text, sizeof(text)))
            leader_notify(leader, "warning: %s", text);
    }
    return leader_sample_clocks(leader) || roster_fail_lost(&leader->roster, leader->post, error);
}

static void close_ports(struct trial_runner *runner)
{
    struct leader *leader = (struct leader *)runner;
    struct error ignored;
    leader_order(leader, LETTER_CLOSE, NULL, NULL, &ignored);
    member_close(&leader->own);
    leader->watch = NULL;
}

static void warn_of_cpus(const struct leader *leader, const struct dataplane_settings *settings)
{
    const struct roster *roster = &leader->roster;
    bool has_chosen_cpus = settings->cpus.count > 0;
    FOR_EACH(port, leader->testbed->ports)
        has_chosen_cpus |= port->lcores.count > 0;
    FOR_EACH(greeting, *roster) {
        struct rank_name name = roster_name(roster, (int)(greeting - roster->items));
        bool is_bound = greeting->usable_cpus < greeting->online_cpus;
        if (is_bound && greeting->usable_cpus <= BOUND_CPUS) {
            leader_notify(leader,
                          "warning: %s may use only %s of %ld, so its roles share one lcore, with "
                          "MPI beside them. "
                          "mpirun binds each rank to one core unless it has --bind-to none",
                          name.text, counted(greeting->usable_cpus, "CPU").text,
                          (long)greeting->online_cpus);
            return;
        }
        if (!is_bound && !has_chosen_cpus && greeting > roster->items &&
            strcmp(greeting->host, greeting[-1].host) == 0) {
            leader_notify(leader,
                          "warning: %s shares its host with another rank, and they may choose the "
                          "same CPUs; give each port its `lcores`",
                          name.text);
            return;
        }
    }
}

struct trial_runner *cluster_open(struct leader *leader, const struct dataplane_settings *settings,
                                  const struct trial *trial, struct error *error)
{
    struct trial_port ports[MOST_PORTS];
    leader->runner = (struct trial_runner){describe_ports, reach, leader_run, close_ports};
    leader->testbed = settings->testbed;
    leader->watch = settings->watch;
    if (!roster_place(&leader->roster, leader->testbed, leader->ranks, error))
        return NULL;
    post_follow_signals(leader->post, settings->watch ? settings->watch->interruptions : NULL);
    warn_of_cpus(leader, settings);
    struct opening opening = {*settings, leader_place_trial(leader, trial, ports)};
    if (!leader_order(leader, LETTER_OPEN, write_opening, &opening, error) ||
        !(leader_sample_clocks(leader) || roster_fail_lost(&leader->roster, leader->post, error))) {
        close_ports(&leader->runner);
        return NULL;
    }
    for (int rank = 0; (size_t)rank < leader->roster.count; rank++)
        take_ports(leader, &opening.trial, rank);
    leader_notify(leader, "%s, whose clocks are known to within %s of rank 0's",
                  counted((int64_t)leader->roster.count, "rank").text,
                  format_time(worst_sync_error_ns(leader)).text);
    return &leader->runner;
}
