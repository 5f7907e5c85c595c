/* Creates a trial's roles, runs them, and gathers their counts into one result. */
#include "analysis/analyzer.h"
#include "analysis/counter_sampler.h"
#include "base/text.h"
#include "dataplane/backend.h"
#include "dataplane/loops.h"
#include "traffic/generator.h"
#include "traffic/pause_source.h"

#include <stdlib.h>

/* Between two readings of a port's clock, to learn its rate. */
#define CLOCK_MEASURING_NS (10 * NS_PER_MS)

/* For the lcores to start polling. */
#define LAUNCH_NS (10 * NS_PER_MS)

/* The virtual clock waits for the writer, so a ring need only hold one step's frames. */
#define VIRTUAL_CAPTURE_RING_BYTES MIB
#define REAL_CAPTURE_RING_BYTES (64 * MIB)

struct run {
    struct dataplane *dataplane;
    const struct trial *trial;
    struct capture *capture;
    struct cast cast;
    struct supervisor supervisor;
    struct counter_sampler sampler;
    struct generator *generators[MOST_PORTS];
    struct pause_source *pause_sources[MOST_PORTS];
    struct analyzer *analyzers[MOST_PORTS];
};

static void add_role(struct run *run, struct role role, size_t lcore)
{
    run->cast.lcore[run->cast.count] = lcore;
    run->cast.roles[run->cast.count++] = role;
}

static size_t lcore_of(const struct run *run, enum job_kind kind, size_t port)
{
    const struct placement *placement = &run->dataplane->placement;
    for (size_t i = 0; i < placement->job_count; i++)
        if (placement->jobs[i].kind == kind && placement->jobs[i].port == port)
            return placement->jobs[i].lcore;
    return CONTROL_THREAD;
}

/* A port's pause source shares its generator's lcore, since they may have to share a queue. */
static bool add_senders(struct run *run, size_t index)
{
    struct port *port = run->dataplane->ports[index];
    struct port_progress *progress = &run->supervisor.ports[index];
    unsigned queues = run->dataplane->needs.ports[index].queues;
    bool sends_pauses = has_bit(queues, PORT_CONTROL_QUEUE);
    bool sends_frames = (queues & ~(1U << PORT_CONTROL_QUEUE)) != 0;
    atomic_store(&progress->pauses.is_finished, !sends_pauses);
    atomic_store(&progress->frames.is_finished, !sends_frames);

    if (sends_pauses) {
        run->pause_sources[index] = pause_source_create(run->trial, index, port, &progress->pauses);
        if (!run->pause_sources[index])
            return false;
        add_role(run, pause_source_role(run->pause_sources[index]), lcore_of(run, JOB_SEND, index));
    }
    if (sends_frames) {
        run->generators[index] = generator_create(run->trial, index, port, &progress->frames);
        if (!run->generators[index])
            return false;
        add_role(run, generator_role(run->generators[index]), lcore_of(run, JOB_SEND, index));
    }
    return true;
}

static bool add_analyzer(struct run *run, size_t index)
{
    struct dataplane *dataplane = run->dataplane;
    bool is_busy = !dataplane->clock.is_virtual && dataplane->needs.ports[index].is_destination;
    struct capture_tap *tap = NULL;
    if (run->capture &&
        !(tap = capture_add_tap(run->capture, index,
                                is_busy ? REAL_CAPTURE_RING_BYTES : VIRTUAL_CAPTURE_RING_BYTES)))
        return false;
    run->analyzers[index] = analyzer_create(run->trial, index, dataplane->ports[index],
                                            &run->supervisor.ports[index].received, tap);
    if (run->analyzers[index])
        add_role(run, analyzer_role(run->analyzers[index]), lcore_of(run, JOB_RECEIVE, index));
    return run->analyzers[index] != NULL;
}

/* The fabric outlives a trial, so it keeps host time. */
static int64_t poll_fabric(void *state, int64_t now_ns)
{
    const struct run *run = state;
    int64_t start_ns = run->cast.start_host_ns;
    int64_t deadline_ns = fabric_run_until(run->dataplane->fabric, start_ns + now_ns);
    return deadline_ns == TIME_NEVER ? TIME_NEVER : deadline_ns - start_ns;
}

static int64_t poll_capture(void *capture, int64_t now_ns)
{
    return capture_write_some(capture) ? now_ns : TIME_NEVER;
}

/* The control thread wakes often enough by itself. */
static int64_t poll_ports(void *state, int64_t now_ns)
{
    const struct run *run = state;
    (void)now_ns;
    for (size_t i = 0; i < run->trial->ports.count; i++)
        if (run->dataplane->ports[i]->operations->push)
            run->dataplane->ports[i]->operations->push(run->dataplane->ports[i]);
    return TIME_NEVER;
}

/* In the order in which frames flow, so that one virtual step carries them as far as it can. */
static bool add_roles(struct run *run, struct result *result)
{
    struct dataplane *dataplane = run->dataplane;
    for (size_t i = 0; i < run->trial->ports.count; i++)
        if (!add_senders(run, i))
            return false;
    if (dataplane->fabric)
        add_role(run, (struct role){run, poll_fabric}, lcore_of(run, JOB_FABRIC, 0));
    for (size_t i = 0; i < run->trial->ports.count; i++)
        if (!add_analyzer(run, i))
            return false;
    if (run->capture)
        add_role(run, (struct role){run->capture, poll_capture}, CONTROL_THREAD);
    if (!dataplane->fabric)
        add_role(run, (struct role){run, poll_ports}, CONTROL_THREAD);
    add_role(run, counter_sampler_role(&run->sampler), CONTROL_THREAD);
    add_role(run, supervisor_role(&run->supervisor), CONTROL_THREAD);
    return counter_sampler_init(&run->sampler, run->trial, dataplane->ports, result);
}

static void prepare_port(struct dataplane *dataplane, const struct trial_port *planned,
                         struct port *port, struct port_result *row)
{
    if (port->operations->set_qos)
        port->operations->set_qos(port, &planned->qos);
    if (dataplane->settings.testbed)
        text_copy(row->device, sizeof(row->device),
                  testbed_find(dataplane->settings.testbed, planned->name)->device);
    row->time_source = port->time_source;
    row->obeys_pause = port->obeys_pause;
    row->shows_pause_frames = port->shows_pause_frames;
}

static void wait_for_counters(struct run *run, int64_t least_ns)
{
    for (size_t i = 0; i < run->trial->ports.count; i++)
        least_ns = max_i64(least_ns, run->dataplane->ports[i]->counter_reading_ns);
    host_clock_wait(&run->dataplane->clock, least_ns);
}

static void perform(struct run *run)
{
    struct host_clock *clock = &run->dataplane->clock;
    wait_for_counters(run, CLOCK_MEASURING_NS);
    run->cast.start_host_ns = host_clock_now_ns(clock) + (clock->is_virtual ? 0 : LAUNCH_NS);
    for (size_t i = 0; i < run->trial->ports.count; i++)
        analyzer_begin(run->analyzers[i], run->cast.start_host_ns);
    if (run->capture)
        capture_set_start(run->capture, host_clock_date_of_start(clock, run->cast.start_host_ns));

    if (clock->is_virtual)
        loop_virtually(&run->cast);
    else
        loop_on_lcores(&run->cast);
}

static bool collect(struct run *run, struct result *result)
{
    struct dataplane *dataplane = run->dataplane;
    int64_t end_ns = host_clock_now_ns(&dataplane->clock) - run->cast.start_host_ns;
    for (size_t i = 0; i < run->trial->ports.count; i++) {
        if (run->generators[i])
            generator_collect(run->generators[i], result);
        if (run->pause_sources[i])
            pause_source_collect(run->pause_sources[i], result);
        analyzer_collect(run->analyzers[i], end_ns, result);
    }
    if (dataplane->fabric)
        result->model = fabric_take_counts(dataplane->fabric);
    result_align_series(result);
    wait_for_counters(run, 0);
    return counter_sampler_finish(&run->sampler, end_ns);
}

static void free_run(struct run *run)
{
    for (size_t i = 0; i < run->trial->ports.count; i++) {
        generator_free(run->generators[i]);
        pause_source_free(run->pause_sources[i]);
        analyzer_free(run->analyzers[i]);
    }
    free(run);
}

bool dataplane_run_trial(struct dataplane *dataplane, const struct trial *trial,
                         const struct trial_watch *watch, struct result *result,
                         struct error *error)
{
    struct run *run = trial_prepare_result(trial, result) ? calloc(1, sizeof(*run)) : NULL;
    if (!run)
        return error_no_memory(error);
    run->dataplane = dataplane;
    run->trial = trial;
    run->capture = watch->capture;
    run->supervisor.trial = trial;
    run->supervisor.watch = watch;
    run->supervisor.result = result;
    run->cast.clock = &dataplane->clock;
    run->cast.supervisor = &run->supervisor;
    run->supervisor.lcore_count = dataplane->placement.lcore_count;

    result->is_embedded = dataplane->fabric != NULL;
    result->has_virtual_clock = dataplane->clock.is_virtual;
    for (size_t i = 0; i < trial->ports.count; i++)
        prepare_port(dataplane, &trial->ports.items[i], dataplane->ports[i],
                     &result->ports.items[i]);

    bool has_memory = add_roles(run, result);
    if (has_memory) {
        perform(run);
        has_memory = collect(run, result);
    }
    free_run(run);
    return has_memory || error_no_memory(error);
}
