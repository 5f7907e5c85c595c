/* Every kind of mbuf that a driver may hand over goes back to where it came from. */
#include "support.h"

#include "dataplane/pool.h"

#include <rte_eal.h>

enum { BUFFERS = 1000, BURST = 8 };

static struct pool pools[2];

static void note_freed(void *memory, void *is_freed)
{
    (void)memory;
    *(bool *)is_freed = true;
}

static unsigned in_use(size_t pool)
{
    return rte_mempool_in_use_count(pools[pool].mempool);
}

static void take_burst(struct rte_mbuf **mbufs)
{
    assert_true(pool_take(&pools[0], (void **)mbufs, BURST));
    assert_int_equal(in_use(0), BURST);
}

TEST(chained_shared_external_and_foreign_mbufs_are_released_whole)
{
    struct error error;
    assert_true(pool_create(&pools[0], "a", BUFFERS, 64, SOCKET_ID_ANY, &error));
    assert_true(pool_create(&pools[1], "b", BUFFERS, 64, SOCKET_ID_ANY, &error));
    struct rte_mbuf *mbufs[BURST];

    take_burst(mbufs);
    assert_int_equal(rte_pktmbuf_chain(mbufs[3], mbufs[BURST - 1]), 0);
    mbufs_release(NULL, (void **)mbufs, BURST - 1);
    assert_int_equal(in_use(0), 0);

    take_burst(mbufs);
    rte_mbuf_refcnt_update(mbufs[2], 1);
    mbufs_release(NULL, (void **)mbufs, BURST);
    assert_int_equal(in_use(0), 1);
    mbufs_release(NULL, (void **)&mbufs[2], 1);

    take_burst(mbufs);
    static uint8_t memory[256];
    bool is_freed = false;
    struct rte_mbuf_ext_shared_info shared = {note_freed, &is_freed, 1};
    rte_pktmbuf_attach_extbuf(mbufs[5], memory, RTE_BAD_IOVA, sizeof(memory), &shared);
    mbufs_release(NULL, (void **)mbufs, BURST);
    assert_true(is_freed && mbufs[5]->buf_addr != memory);

    assert_true(pool_take(&pools[1], (void **)mbufs, 1) &&
                pool_take(&pools[0], (void **)mbufs + 1, 1));
    mbufs_release(NULL, (void **)mbufs, 2);
    assert_int_equal(in_use(0) + in_use(1), 0);
}

TEST(one_threads_pool_grows_to_its_limit_and_reuses_the_last_buffer_first)
{
    enum { MOST = 3000 };
    static void *buffers[MOST];
    struct pool pool;
    struct error error;
    assert_true(pool_create_embedded(&pool, "c", MOST, 4096, POOL_ONE_THREAD, &error));
    for (size_t i = 0; i < MOST; i++)
        assert_true(pool_take(&pool, &buffers[i], 1));
    void *again;
    assert_false(pool_take(&pool, &again, 1));
    mbufs_release(NULL, buffers, MOST);
    assert_true(pool_take(&pool, &again, 1));
    assert_ptr_equal(again, buffers[MOST - 1]);
    assert_int_equal(rte_mempool_in_use_count(pool.mempool), 1);
    pool_free(&pool);
}

int main(void)
{
    char *words[] = {"test", "--no-pci", "--no-huge", "--no-shconf", "--no-telemetry", "-m", "64"};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chained_shared_external_and_foreign_mbufs_are_released_whole),
        cmocka_unit_test(one_threads_pool_grows_to_its_limit_and_reuses_the_last_buffer_first)};
    return rte_eal_init(COUNT_OF(words), words) < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
