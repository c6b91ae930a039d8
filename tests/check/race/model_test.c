/* Each rule of the model, as a program that breaks it and the same program mended. */
#include "tests/support/harness.h"

#include <mpi.h>
#include <sched.h>
#include <shmem.h>
#include <stdlib.h>

enum { COUNT = 4, PES = 3 };

struct scene {
    int me;
    bool is_mended;
    long *data, *other, *flags, own[COUNT];
    uint64_t *signal;
    shmem_ctx_t context;
};

struct play {
    void (*act)(struct scene *scene);
    bool is_mended;
};

static int perform(void *argument)
{
    const struct play *play = argument;
    shmem_init();
    struct scene scene = {.me = shmem_my_pe(), .is_mended = play->is_mended};
    scene.data = shmem_calloc(COUNT, sizeof(long));
    scene.other = shmem_calloc(COUNT, sizeof(long));
    scene.flags = shmem_calloc(COUNT, sizeof(long));
    scene.signal = shmem_calloc(1, sizeof(uint64_t));
    EXPECT(shmem_ctx_create(0, &scene.context) == 0);
    play->act(&scene);
    shmem_ctx_destroy(scene.context);
    shmem_finalize();
    return 0;
}

#define RULE(name, advice)                                                                        \
    static void act_##name(struct scene *s);                                                      \
    TEST(name)                                                                                    \
    {                                                                                             \
        assert_finding(run_pes(PES, perform, &(struct play){act_##name, false}), "race", advice); \
        assert_pes_succeed(PES, perform, (&(struct play){act_##name, true}));                     \
    }                                                                                             \
    static void act_##name(struct scene *s)

#define WRITE(target) shmem_long_put(s->data, s->own, COUNT, target)
#define READ(target) shmem_long_get((long[COUNT]){0}, s->data, COUNT, target)
#define TELL(target) shmem_long_atomic_inc(s->flags, target)
#define HEAR(count) shmem_long_wait_until(s->flags, SHMEM_CMP_GE, count)

RULE(a_flag_needs_a_fence, "PE 0 needs shmem_fence between lines")
{
    if (s->me == 0) {
        WRITE(1);
        if (s->is_mended)
            shmem_fence();
        shmem_long_p(s->flags, 1, 1);
    } else if (s->me == 1) {
        HEAR(1);
        READ(1);
    }
}

RULE(a_fence_orders_one_target, "PE 0 needs shmem_quiet between lines")
{
    if (s->me == 0) {
        WRITE(1);
        s->is_mended ? shmem_quiet() : shmem_fence();
        TELL(1);
        TELL(2);
    } else {
        HEAR(1);
        READ(1);
    }
}

RULE(a_fence_orders_one_context, "PE 0 needs shmem_ctx_fence")
{
    if (s->me == 0) {
        shmem_ctx_long_put(s->context, s->data, s->own, COUNT, 1);
        shmem_ctx_fence(s->is_mended ? s->context : SHMEM_CTX_DEFAULT);
        shmem_ctx_long_put(s->context, s->data, s->own, COUNT, 1);
    }
}

RULE(reading_a_put_back_is_safest_after_a_quiet, "PE 0 needs shmem_quiet between lines")
{
    if (s->me == 0) {
        WRITE(1);
        if (s->is_mended)
            shmem_fence();
        READ(1);
    }
}

RULE(a_fence_leaves_nonblocking_gets, "shmem_quiet")
{
    if (s->me == 0) {
        shmem_long_get_nbi(s->other, s->data, COUNT, 1);
        s->is_mended ? shmem_quiet() : shmem_fence();
        WRITE(1);
    }
}

RULE(a_barrier_completes_the_default_context, "shmem_ctx_quiet")
{
    if (s->me == 0)
        shmem_ctx_long_put(s->is_mended ? SHMEM_CTX_DEFAULT : s->context, s->data, s->own, 2, 1);
    shmem_barrier_all();
    READ(1);
}

RULE(a_quiet_completes_the_pes_that_it_names, "shmem_quiet")
{
    if (s->me == 0) {
        WRITE(1);
        shmem_pe_quiet((int[]){0, s->is_mended ? 1 : 2}, 2);
    }
    shmem_sync_all();
    if (s->me == 2)
        READ(1);
}

RULE(sync_is_not_barrier, "PE 0 needs shmem_quiet between lines")
{
    if (s->me == 0)
        WRITE(1);
    s->is_mended ? shmem_barrier_all() : shmem_sync_all();
    if (s->me == 2)
        READ(1);
}

RULE(a_broadcast_orders_only_from_its_root, "nothing orders")
{
    if (s->me == 1)
        READ(0);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, s->other, s->flags, 1, s->is_mended ? 1 : 2);
    if (s->me == 2)
        WRITE(0);
}

RULE(a_scan_orders_only_upward, "nothing orders")
{
    if (s->me < 2)
        READ(0);
    shmem_long_sum_inscan(SHMEM_TEAM_WORLD, s->other, s->flags, 1);
    if (s->me == (s->is_mended ? 2 : 0))
        WRITE(0);
}

RULE(a_collective_holds_its_buffers_until_each_pe_leaves, "a collective uses")
{
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, s->data, s->other, COUNT);
    if (s->is_mended)
        shmem_sync_all();
    if (s->me == 0)
        READ(1);
}

RULE(a_collectives_destination_must_be_ready_everywhere, "shmem_team_sync")
{
    if (s->me == 1)
        READ(1);
    if (s->is_mended)
        shmem_sync_all();
    shmem_long_broadcast(SHMEM_TEAM_WORLD, s->data, s->other, COUNT, 0);
}

RULE(a_lock_carries_order, "nothing orders")
{
    if (s->me || s->is_mended)
        shmem_set_lock(s->flags);
    WRITE(0);
    if (s->me || s->is_mended)
        shmem_clear_lock(s->flags);
}

RULE(a_signal_delivers_only_its_own_data, "shmem_fence")
{
    if (s->me == 0) {
        WRITE(1);
        shmem_long_put_signal(s->other, s->own, COUNT, s->signal, 1, SHMEM_SIGNAL_SET, 1);
    } else if (s->me == 1) {
        shmem_signal_wait_until(s->signal, SHMEM_CMP_EQ, 1);
        shmem_long_get(s->own, s->is_mended ? s->other : s->data, COUNT, 1);
    }
}

RULE(a_set_signal_speaks_for_one_put_and_a_sum_for_all, "shmem_long_put_signal")
{
    int update = s->is_mended ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
    if (s->me == 0) {
        shmem_long_put_signal(s->data, s->own, COUNT, s->signal, 1, update, 1);
        shmem_long_put_signal(s->other, s->own, COUNT, s->signal, 2, update, 1);
    } else if (s->me == 1) {
        shmem_signal_wait_until(s->signal, SHMEM_CMP_EQ, s->is_mended ? 3 : 2);
        READ(1);
    }
}

/* Nobody waits for the first round's signals, and the second round uses their values again. */
RULE(a_signals_value_may_come_again, "shmem_long_put_signal")
{
    for (uint64_t value = 1; s->me == 0 && value <= 2; value++) {
        shmem_long_put_signal(&s->other[value], s->own, 1, s->signal, value, SHMEM_SIGNAL_SET, 1);
        shmem_quiet();
    }
    shmem_barrier_all();
    if (s->me == 0) {
        shmem_long_put_signal(s->data, s->own, COUNT, s->signal, 1, SHMEM_SIGNAL_SET, 1);
    } else if (s->me == 1) {
        if (s->is_mended)
            shmem_signal_wait_until(s->signal, SHMEM_CMP_EQ, 1);
        READ(1);
    }
}

static void store_flag_directly(struct scene *s, int target)
{
    __atomic_store_n((long *)shmem_ptr(s->flags, target), 1, __ATOMIC_RELEASE);
}

RULE(a_fence_orders_a_flag_stored_through_a_pointer, "shmem_long_put")
{
    if (s->me == 0) {
        shmem_ctx_long_put(s->context, s->other, s->own, COUNT, 1);
        shmem_ctx_fence(s->context);
        WRITE(1);
        if (s->is_mended)
            shmem_fence();
        store_flag_directly(s, 1);
    } else if (s->me == 1) {
        HEAR(1);
        READ(1);
        shmem_long_get(s->own, s->other, COUNT, 1);
    }
    shmem_sync_all();
}

RULE(a_flag_stored_through_a_pointer_may_have_been_put_before, "nothing orders")
{
    if (s->me == 2)
        shmem_long_p(s->flags, 0, 1);
    shmem_barrier_all();
    if (s->me == 0) {
        READ(2);
        store_flag_directly(s, 1);
    } else if (s->me == 1) {
        if (s->is_mended)
            HEAR(1);
        WRITE(2);
    }
}

RULE(order_passes_through_a_third_pe, "nothing orders")
{
    if (s->me == 0) {
        READ(0);
        TELL(1);
    } else if (s->me == 1) {
        while (s->is_mended && shmem_long_test(s->flags, SHMEM_CMP_EQ, 0))
            continue;
        TELL(2);
    } else {
        HEAR(1);
        WRITE(0);
    }
}

RULE(a_nonblocking_fetch_carries_order_once_complete, "nothing orders")
{
    if (s->me == 0) {
        READ(0);
        TELL(2);
    } else if (s->me == 1) {
        for (long seen = 0; s->is_mended && !seen; shmem_quiet())
            shmem_long_atomic_fetch_nbi(&seen, s->flags, 2);
        WRITE(0);
    }
}

RULE(a_wait_for_any_hears_only_from_that_one, "nothing orders")
{
    if (s->me) {
        READ(0);
        shmem_long_atomic_set(&s->flags[s->me], 1, 0);
        return;
    }
    int excluded[PES] = {1, 0, 0};
    for (int turn = 0; turn < 1 + s->is_mended; turn++)
        excluded[shmem_long_wait_until_any(s->flags, PES, excluded, SHMEM_CMP_EQ, 1)] = 1;
    WRITE(0);
}

RULE(only_one_word_is_a_flag, "a put of one word")
{
    if (s->me == 0)
        shmem_long_put(s->flags, (long[]){1, 1}, s->is_mended ? 1 : 2, 1);
    else if (s->me == 1)
        HEAR(1);
}

RULE(atomics_need_one_type, "use one type")
{
    if (s->me || s->is_mended)
        shmem_long_atomic_inc(s->data, 0);
    else
        shmem_int_atomic_inc((int *)s->data, 0);
}

RULE(atomics_need_one_domain, "atomicity domain")
{
    shmem_ctx_t context;
    shmem_team_t team = s->me || s->is_mended ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED;
    EXPECT(shmem_team_create_ctx(team, 0, &context) == 0);
    shmem_ctx_long_atomic_inc(context, s->data, 0);
    shmem_ctx_destroy(context);
}

RULE(two_reads_never_race, "excludes only other atomic")
{
    if (s->me == 0)
        READ(0);
    else if (s->me == 1)
        shmem_int_atomic_fetch((int *)s->data, 0);
    else
        s->is_mended ? shmem_long_atomic_fetch(s->data, 0)
                     : shmem_long_atomic_swap(s->data + 1, 1, 0);
}

RULE(a_nonblocking_put_owns_its_source_until_delivery_is_seen, "until it is complete")
{
    if (s->me == 0) {
        shmem_long_put_signal_nbi(s->data, s->own, COUNT, s->signal, 1, SHMEM_SIGNAL_SET, 1);
        HEAR(1);
        shmem_long_get(s->own, s->other, COUNT, 2);
    } else if (s->me == 1) {
        if (s->is_mended)
            shmem_signal_wait_until(s->signal, SHMEM_CMP_EQ, 1);
        TELL(0);
    }
}

RULE(neighboring_bytes_are_apart, "byte 2")
{
    shmem_char_iput((char *)s->data + s->me, "abcdefgh", s->is_mended ? PES : 2, 1, 8, 0);
}

RULE(freeing_is_a_write, "shmem_free")
{
    if (s->me == 0)
        shmem_ctx_long_put(s->context, s->data, s->own, COUNT, 1);
    if (s->is_mended)
        shmem_ctx_quiet(s->context);
    shmem_free(s->data);
}

RULE(mpi_messages_and_collectives_carry_order, "nothing orders")
{
    MPI_Request request;
    MPI_Init(NULL, NULL);
    if (s->me == 0) {
        READ(0);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (s->me == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Ibcast(s->own, 1, MPI_LONG, s->is_mended ? 1 : 2, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (s->me == 2)
        WRITE(0);
    MPI_Finalize();
}

RULE(a_flag_in_an_mpi_window_needs_a_sync, "nothing orders")
{
    _Atomic long *own, *flag;
    MPI_Win window;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate_shared(sizeof *own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, &flag);
    *own = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (s->me == 0) {
        READ(0);
        MPI_Win_sync(window);
        *flag = 1;
    } else if (s->me == 1) {
        while (!*flag)
            sched_yield();
        if (s->is_mended)
            MPI_Win_sync(window);
        WRITE(0);
    }
    MPI_Win_free(&window);
    MPI_Finalize();
}

/* Only the last broadcast on the second communicator may order PE 0 before PE 2. */
RULE(each_of_many_pending_collectives_carries_its_own_order, "nothing orders")
{
    enum { PENDING = 100 };
    MPI_Request requests[PENDING];
    MPI_Comm comms[2] = {MPI_COMM_WORLD};
    int values[PENDING] = {0};
    MPI_Init(NULL, NULL);
    MPI_Comm_dup(comms[0], &comms[1]);
    for (int index = 0; index < PENDING; index++) {
        if (s->me == 0 && index == PENDING - 1)
            READ(0);
        int root = index < PENDING - 1 || s->is_mended ? 0 : 1;
        MPI_Ibcast(&values[index], 1, MPI_INT, root, comms[index % 2], &requests[index]);
    }
    for (int index = PENDING - 1; index >= 0; index--)
        MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    if (s->me == 2)
        WRITE(0);
    MPI_Comm_free(&comms[1]);
    MPI_Finalize();
}

RULE(a_flag_carries_the_fences_before_it_and_no_later_one, "shmem_fence")
{
    if (s->me == 0) {
        shmem_long_p(s->other, 1, 1);
        shmem_fence();
        WRITE(1);
        if (s->is_mended)
            shmem_fence();
        TELL(1);
        shmem_fence();
    } else if (s->me == 1) {
        HEAR(1);
        READ(1);
    }
}

RULE(a_failed_test_of_all_hears_from_the_one_that_failed_it, "shmem_fence")
{
    if (s->me == 0) {
        WRITE(1);
        if (s->is_mended)
            shmem_fence();
        shmem_long_atomic_inc(&s->flags[2], 1);
    } else if (s->me == 1) {
        while (shmem_long_test_all(s->flags, COUNT, NULL, SHMEM_CMP_EQ, 0))
            sched_yield();
        READ(1);
    }
}

int main(void)
{
    setenv("SHMEMU_CHECK", "1", true);
    const struct CMUnitTest cases[] = {
        CASE(a_flag_needs_a_fence),
        CASE(a_fence_orders_one_target),
        CASE(a_fence_orders_one_context),
        CASE(reading_a_put_back_is_safest_after_a_quiet),
        CASE(a_fence_leaves_nonblocking_gets),
        CASE(a_barrier_completes_the_default_context),
        CASE(a_quiet_completes_the_pes_that_it_names),
        CASE(sync_is_not_barrier),
        CASE(a_broadcast_orders_only_from_its_root),
        CASE(a_scan_orders_only_upward),
        CASE(a_collective_holds_its_buffers_until_each_pe_leaves),
        CASE(a_collectives_destination_must_be_ready_everywhere),
        CASE(a_lock_carries_order),
        CASE(a_signal_delivers_only_its_own_data),
        CASE(a_set_signal_speaks_for_one_put_and_a_sum_for_all),
        CASE(a_signals_value_may_come_again),
        CASE(a_fence_orders_a_flag_stored_through_a_pointer),
        CASE(a_flag_stored_through_a_pointer_may_have_been_put_before),
        CASE(order_passes_through_a_third_pe),
        CASE(a_nonblocking_fetch_carries_order_once_complete),
        CASE(a_wait_for_any_hears_only_from_that_one),
        CASE(only_one_word_is_a_flag),
        CASE(atomics_need_one_type),
        CASE(atomics_need_one_domain),
        CASE(two_reads_never_race),
        CASE(a_nonblocking_put_owns_its_source_until_delivery_is_seen),
        CASE(neighboring_bytes_are_apart),
        CASE(freeing_is_a_write),
        CASE(mpi_messages_and_collectives_carry_order),
        CASE(a_flag_in_an_mpi_window_needs_a_sync),
        CASE(each_of_many_pending_collectives_carries_its_own_order),
        CASE(a_flag_carries_the_fences_before_it_and_no_later_one),
        CASE(a_failed_test_of_all_hears_from_the_one_that_failed_it),
    };
    return RUN_CASES(cases);
}
