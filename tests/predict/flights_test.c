/* One-sided operations whose time follows by hand. */
#include "tests/predict/timed.h"

TIMED_TEST(a_get_is_a_round_trip_near_or_far, 4)
{
    if (rank != 0)
        return;
    shmem_getmem(memory, memory, 4000, FAR);
    EXPECT_ELAPSED(2 * LATENCY + 4000);
    origin = model_now();
    shmem_getmem(memory, memory, 4000, NEAR);
    EXPECT_ELAPSED(2 * NEAR_LATENCY + 1000);
    EXPECT(model_price(0, FAR, 4000, 1).round_trip == 2 * LATENCY + 4000);
}

TIMED_TEST(nonblocking_gets_share_one_round_trip, 4)
{
    if (rank != 0)
        return;
    for (int index = 0; index < 10; index++)
        shmem_long_get_nbi(&words[index], &words[index], 1, FAR);
    EXPECT_ELAPSED(10L * SENDING);
    shmem_quiet();
    EXPECT_ELAPSED(9 * SENDING + 2 * LATENCY + 8);
}

TIMED_TEST(a_strided_get_is_one_message, 4)
{
    if (rank != 0)
        return;
    shmem_iget32(memory, memory, 1, 16, 100, FAR);
    EXPECT_ELAPSED(99 * BLOCK + 2 * LATENCY + 400);
    EXPECT((long)model_price(0, FAR, 400, 100).round_trip == elapsed());
}

TIMED_TEST(a_small_put_returns_at_once_and_a_quiet_waits_for_it, 4)
{
    if (rank == 0) {
        shmem_long_p(words, 7, FAR);
        EXPECT_ELAPSED(SENDING);
        shmem_quiet();
        EXPECT_ELAPSED(2 * LATENCY + 8);
    } else if (rank == FAR) {
        shmem_long_wait_until(words, SHMEM_CMP_EQ, 7);
        EXPECT_ELAPSED(LATENCY + 8);
    }
}

TIMED_TEST(a_fence_does_not_wait_and_keeps_the_order, 4)
{
    enum { BYTES = 50000 };
    if (rank == 0) {
        memory[8 + BYTES - 1] = 5;
        shmem_putmem_nbi(memory + 8, memory + 8, BYTES, FAR);
        shmem_fence();
        shmem_long_p(words, 1, FAR);
        EXPECT_ELAPSED(2 * SENDING + TEST_TIME);
    } else if (rank == FAR) {
        shmem_long_wait_until(words, SHMEM_CMP_EQ, 1);
        EXPECT_ELAPSED(LATENCY + BYTES + 8);
        EXPECT(memory[8 + BYTES - 1] == 5);
    }
}

TIMED_TEST(work_hides_a_nonblocking_transfer_and_not_a_blocking_one, 4)
{
    enum { BYTES = 100000, WORK = 60000 };
    if (rank != 0)
        return;
    shmem_getmem_nbi(memory, memory, BYTES, FAR);
    work(WORK);
    shmem_quiet();
    EXPECT_ELAPSED(2 * LATENCY + BYTES);
    origin = model_now();
    shmem_getmem(memory, memory, BYTES, FAR);
    work(WORK);
    EXPECT_ELAPSED(2 * LATENCY + BYTES + WORK);
}

TIMED_TEST(a_context_completes_only_its_own, 4)
{
    shmem_ctx_t context;
    shmem_ctx_create(0, &context);
    origin = model_now();
    if (rank == 0) {
        shmem_putmem_nbi(memory, memory, 100000, FAR);
        shmem_ctx_long_p(context, words, 1, NEAR);
        shmem_ctx_quiet(context);
        EXPECT_ELAPSED(SENDING + 2 * NEAR_LATENCY + 2);
        shmem_quiet();
    }
    shmem_ctx_destroy(context);
}

static long longest_elapsed(void)
{
    long longest = elapsed();
    MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_LONG, MPI_MAX, WORLD);
    return longest;
}

TIMED_TEST(a_request_does_not_wait_behind_a_long_answer, 4)
{
    enum { BYTES = 50000, LATE = 10000 };
    if (rank % 2)
        return;
    work(rank ? LATE : 0);
    shmem_getmem(memory + BYTES, memory, BYTES, rank ^ FAR);
    EXPECT_ELAPSED((rank ? LATE : 0) + 2 * LATENCY + BYTES);
}

TIMED_TEST(senders_to_one_node_share_its_link, 10)
{
    enum { BYTES = 10000 };
    if (rank >= FAR) {
        shmem_putmem_nbi(memory + (size_t)rank * BYTES, memory, BYTES, rank % 2);
        shmem_quiet();
    }
    EXPECT(longest_elapsed() == 2 * LATENCY + 8 * BYTES);
}

TIMED_TEST(the_pes_of_a_node_share_its_link_out, 6)
{
    enum { BYTES = 10000 };
    if (rank < FAR) {
        shmem_putmem_nbi(memory, memory, BYTES, 2 + 2 * rank);
        shmem_quiet();
    }
    EXPECT(longest_elapsed() == 2 * LATENCY + 2 * BYTES);
}

TIMED_TEST_WITH(both_ways_share_what_the_link_has_in_all, 4, "two way bandwidth = 1 GB/s")
{
    enum { BYTES = 50000 };
    if (rank % 2 == 0) {
        shmem_putmem_nbi(memory + BYTES, memory, BYTES, FAR - rank);
        shmem_quiet();
        EXPECT_ELAPSED(SENDING + 2 * BYTES + RECEIVING + LATENCY);
    }
}

TIMED_TEST_WITH(measured_sizes_are_interpolated, 4,
                "time for 100 = 2.5 us\ntime for 900 = 3.3 us\ntime for 2000 = 9 us")
{
    EXPECT(model_price(0, FAR, 500, 1).one_way == 2900);
    /* Above the eager limit, a measured message has had a handshake of two latencies. */
    EXPECT(model_price(0, FAR, 2000, 1).one_way == 9000 - 2 * LATENCY);
    EXPECT(model_price(0, FAR, 3000, 1).one_way == 10000 - 2 * LATENCY);
}

TIMED_TEST(atomics_on_one_target_take_turns_in_the_order_of_arrival, 12)
{
    if (rank < FAR)
        return;
    long place = size - 1 - rank;
    work(100 * place);
    EXPECT(shmem_long_atomic_fetch_inc(words, 0) == place);
    EXPECT_ELAPSED(2 * LATENCY + 16 + place * ATOMIC);
}

TIMED_TEST(a_lock_goes_to_whoever_reaches_it_first, 6)
{
    enum { HELD = 30000 };
    /* PE 1 asks last, but it is near the lock. */
    static const long asks_at[] = {-1, 1200, 600, -1, 0, -1}, place[] = {0, 0, 2, 0, 1, 0};
    if (asks_at[rank] < 0)
        return;
    work(asks_at[rank]);
    shmem_set_lock(words);
    if (rank == NEAR)
        EXPECT_ELAPSED(1200 + 2 * NEAR_LATENCY);
    else if (rank == 4)
        EXPECT_ELAPSED(1200 + 5 * NEAR_LATENCY + 4 + HELD + LATENCY);
    EXPECT(shmem_long_atomic_fetch_inc(&words[1], 0) == place[rank]);
    work(HELD);
    shmem_clear_lock(words);
}

TIMED_TEST(a_test_answers_for_its_own_time, 4)
{
    if (rank == FAR) {
        shmem_long_p(words, 1, 0);
    } else if (rank == 0) {
        work(LATENCY - 2 * TEST_TIME);
        EXPECT(!shmem_long_test(words, SHMEM_CMP_EQ, 1));
        work(TEST_TIME);
        EXPECT(shmem_long_test(words, SHMEM_CMP_EQ, 1));
    }
}

TIMED_TEST(a_long_poll_ends_close_to_the_write, 4)
{
    enum { WORK = 1000000 };
    if (rank == 0) {
        work(WORK);
        for (int pe = 1; pe < size; pe++)
            shmem_long_p(words, 1, pe);
        return;
    }
    while (!shmem_long_test(words, SHMEM_CMP_EQ, 1))
        continue;
    EXPECT(elapsed() > WORK && elapsed() < WORK + WORK / 50);
}

TIMED_TEST(a_store_through_a_pointer_ends_a_wait_at_its_time, 4)
{
    EXPECT(!shmem_ptr(words, (rank + FAR) % size));
    if (rank == 0) {
        long *flag = shmem_ptr(words, NEAR);
        work(5000);
        __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
        work(90000);
    } else if (rank == NEAR) {
        shmem_long_wait_until(words, SHMEM_CMP_EQ, 1);
        EXPECT_ELAPSED(5000);
    }
}

TIMED_TEST(windows_cost_the_same, 4)
{
    MPI_Win window;
    MPI_Request request;
    int is_done;
    MPI_Win_create(memory, MEMORY, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    start_together();
    if (rank == 0) {
        MPI_Put(memory, 800, MPI_BYTE, FAR, 0, 800, MPI_BYTE, window);
        MPI_Win_flush(FAR, window);
        EXPECT_ELAPSED(2 * LATENCY + 800);
        origin = model_now();
        MPI_Rget(memory, 9000, MPI_BYTE, FAR, 0, 9000, MPI_BYTE, window, &request);
        work(9000);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        EXPECT(!is_done);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT_ELAPSED(2 * LATENCY + 9000);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_get_is_a_round_trip_near_or_far),
        CASE(nonblocking_gets_share_one_round_trip),
        CASE(a_strided_get_is_one_message),
        CASE(a_small_put_returns_at_once_and_a_quiet_waits_for_it),
        CASE(a_fence_does_not_wait_and_keeps_the_order),
        CASE(work_hides_a_nonblocking_transfer_and_not_a_blocking_one),
        CASE(a_context_completes_only_its_own),
        CASE(a_request_does_not_wait_behind_a_long_answer),
        CASE(senders_to_one_node_share_its_link),
        CASE(the_pes_of_a_node_share_its_link_out),
        CASE(both_ways_share_what_the_link_has_in_all),
        CASE(measured_sizes_are_interpolated),
        CASE(atomics_on_one_target_take_turns_in_the_order_of_arrival),
        CASE(a_lock_goes_to_whoever_reaches_it_first),
        CASE(a_test_answers_for_its_own_time),
        CASE(a_long_poll_ends_close_to_the_write),
        CASE(a_store_through_a_pointer_ends_a_wait_at_its_time),
        CASE(windows_cost_the_same),
    };
    return RUN_CASES(cases);
}
