/* Send queues and the agenda, each against a naive model under seeded random steps. */
#include "support.h"

#include "base/agenda.h"
#include "base/random.h"
#include "traffic/send_queue.h"

#define SEEDS 20
#define STEPS 5000
#define QUEUES 3
#define POOL_MESSAGES 12
#define THINGS 37

/* Its PSNs count from the queue's first, and never wrap. It forgets no message. */
struct model {
    struct send_queue queue;
    uint32_t first_psn, acked, asked_for, next, reached;
    uint32_t starts[STEPS + 1], posted, completed;
};

static uint32_t draw(struct random *random, uint32_t least, uint32_t most)
{
    return least + (uint32_t)random_below(random, most - least + 1);
}

static uint32_t message_with(const struct model *model, uint32_t psn)
{
    uint32_t message = model->completed;
    while (message < model->posted && model->starts[message + 1] <= psn)
        message++;
    return message;
}

static void post(struct model *model, struct message_pool *pool, struct random *random)
{
    uint32_t psns = draw(random, 1, 6);
    if (pool->in_use == pool->capacity)
        return;
    send_queue_post(&model->queue, pool, (struct message){.psns = psns, .msn = model->posted});
    model->starts[model->posted + 1] = model->starts[model->posted] + psns;
    model->posted++;
}

/* One frame, or as a READ does, the rest of the message. */
static void send_some(struct model *model, const struct message_pool *pool, struct random *random)
{
    uint32_t message = message_with(model, model->next);
    if (message == model->posted)
        return;
    uint32_t psns = draw(random, 0, 3) ? 1 : model->starts[message + 1] - model->next;
    bool asks = draw(random, 0, 1);
    model->next += psns;
    model->asked_for = asks ? model->next : model->asked_for;
    uint32_t fresh = model->next > model->reached ? model->next - model->reached : 0;
    model->reached += fresh;
    assert_int_equal(send_queue_advance(&model->queue, pool, psns, asks), fresh);
}

/* Some answers are stale, or about PSNs that were never sent. */
static void acknowledge(struct model *model, struct message_pool *pool, struct random *random)
{
    int64_t said = (int64_t)draw(random, model->acked, model->reached + 4) - 2;
    uint32_t psn, full_psn = model->first_psn + (uint32_t)said;
    bool is_valid = said >= model->acked && said <= model->reached;
    assert_int_equal(send_queue_widen(&model->queue, full_psn & BTH_24_BITS, &psn), is_valid);
    if (!is_valid)
        return;
    assert_int_equal(psn, full_psn);
    send_queue_acknowledge(&model->queue, psn);
    model->acked = (uint32_t)said;
    model->next = (uint32_t)max_i64(model->next, said);
    model->asked_for = (uint32_t)max_i64(model->asked_for, said);
    uint32_t first_incomplete = message_with(model, model->acked);
    for (const struct message *message; (message = send_queue_take_completed(&model->queue, pool));)
        assert_int_equal(message->msn, model->completed++);
    assert_int_equal(model->completed, first_incomplete);
}

static void go_back(struct model *model, const struct message_pool *pool, struct random *random)
{
    uint32_t psn = draw(random, model->acked, model->reached);
    send_queue_go_back(&model->queue, pool, model->first_psn + psn);
    model->next = (uint32_t)min_i64(model->next, psn);
    model->asked_for = (uint32_t)min_i64(model->asked_for, psn);
}

static void reset(struct model *model, struct message_pool *pool)
{
    model->acked = model->asked_for = model->next = model->reached = model->starts[model->posted];
    model->completed = model->posted;
    send_queue_reset(&model->queue, pool, model->first_psn + model->acked);
}

static void compare(const struct model *model, const struct message_pool *pool)
{
    const struct send_queue *queue = &model->queue;
    assert_int_equal(queue->acked - model->first_psn, model->acked);
    assert_int_equal(queue->asked_for - model->first_psn, model->asked_for);
    assert_int_equal(queue->next - model->first_psn, model->next);
    assert_int_equal(queue->reached - model->first_psn, model->reached);
    assert_int_equal(queue->count, model->posted - model->completed);
    uint32_t message = message_with(model, model->next);
    assert_int_equal(queue->current ? pool->items[queue->current].msn : model->posted, message);
    if (queue->current)
        assert_int_equal(pool->items[queue->current].first_psn - model->first_psn,
                         model->starts[message]);
}

static void take_step(struct model *model, struct message_pool *pool, struct random *random)
{
    uint32_t choice = draw(random, 0, 99);
    if (choice < 20)
        post(model, pool, random);
    else if (choice < 70)
        send_some(model, pool, random);
    else if (choice < 90)
        acknowledge(model, pool, random);
    else if (choice < 99)
        go_back(model, pool, random);
    else
        reset(model, pool);
}

TEST(queues_that_share_a_pool_complete_each_message_once_across_both_wraps)
{
    static const uint32_t first_psns[QUEUES] = {0, BTH_24_BITS - 100, UINT32_MAX - 100};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = random_seeded(seed, 0);
        struct arena arena = {0};
        struct message_pool pool;
        struct model *models = arena_array(&arena, QUEUES, sizeof(*models));
        assert_true(message_pool_init(&pool, &arena, POOL_MESSAGES));
        for (size_t i = 0; i < QUEUES; i++) {
            models[i].first_psn = first_psns[i];
            models[i].queue = send_queue_at(first_psns[i]);
        }
        for (size_t step = 0; step < STEPS; step++) {
            take_step(&models[draw(&random, 0, QUEUES - 1)], &pool, &random);
            uint32_t held = 0;
            for (size_t i = 0; i < QUEUES; i++) {
                compare(&models[i], &pool);
                held += models[i].queue.count;
            }
            assert_int_equal(pool.in_use, held);
            assert_in_range(pool.ever_used, held, POOL_MESSAGES);
        }
        for (size_t i = 0; i < QUEUES; i++)
            assert_true(models[i].acked > 200);
        arena_free(&arena);
    }
}

TEST(the_agenda_agrees_with_a_list)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = random_seeded(seed, 1);
        struct arena arena = {0};
        struct agenda agenda;
        int64_t times[THINGS];
        assert_true(agenda_init(&agenda, &arena, THINGS));
        for (size_t i = 0; i < THINGS; i++)
            times[i] = TIME_NEVER;
        for (size_t step = 0; step < STEPS; step++) {
            uint32_t thing = agenda.count && draw(&random, 0, 1) ? agenda_first(&agenda)
                                                                 : draw(&random, 0, THINGS - 1);
            times[thing] = draw(&random, 0, 3) ? (int64_t)draw(&random, 0, 50) - 5 : TIME_NEVER;
            agenda_set(&agenda, thing, times[thing]);
            int64_t first = TIME_NEVER;
            for (uint32_t i = 0; i < THINGS; i++) {
                assert_int_equal(agenda_time_of(&agenda, i), times[i]);
                assert_int_equal(agenda_has(&agenda, i), times[i] != TIME_NEVER);
                first = min_i64(first, times[i]);
            }
            assert_int_equal(agenda_first_time(&agenda), first);
            assert_true(first == TIME_NEVER || times[agenda_first(&agenda)] == first);
        }
        arena_free(&arena);
    }
}

TEST(things_that_are_due_together_take_turns)
{
    for (uint32_t count = 1; count <= THINGS; count++) {
        struct arena arena = {0};
        struct agenda agenda;
        uint32_t turns[THINGS] = {0};
        assert_true(agenda_init(&agenda, &arena, count));
        for (uint32_t thing = 0; thing < count; thing++)
            agenda_set(&agenda, thing, 0);
        for (uint32_t step = 0; step < 10 * count; step++) {
            uint32_t thing = agenda_first(&agenda);
            agenda_set(&agenda, thing, ++turns[thing]);
        }
        for (uint32_t thing = 0; thing < count; thing++)
            assert_int_equal(turns[thing], 10);
        arena_free(&arena);
    }
}

RUN_TESTS(cmocka_unit_test(queues_that_share_a_pool_complete_each_message_once_across_both_wraps),
          cmocka_unit_test(the_agenda_agrees_with_a_list),
          cmocka_unit_test(things_that_are_due_together_take_turns))
