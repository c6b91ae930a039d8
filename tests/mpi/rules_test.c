/* What only --check finds. Each body makes its mistake unless it is cured. */
#include "pe_threads.h"
#include "tests/support/ranks.h"

#include <unistd.h>

static bool is_cured;
static _Thread_local int value, cell;

static void assert_rule(void (*body)(void), const char *kind, const char *part)
{
    is_cured = true;
    assert_portable(2, body);
    is_cured = false;
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 2, body), kind, part);
}

static MPI_Win new_window(void)
{
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, WORLD, &window);
    return window;
}

static void put_from_rank_0(MPI_Win window)
{
    if (rank == 0)
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
}

static void put_between_fences(int first, int second)
{
    MPI_Win window = new_window();
    for (int round = 0; round < 3; round++) {
        MPI_Win_fence(first, window);
        put_from_rank_0(window);
        MPI_Win_fence(second, window);
    }
    MPI_Win_free(&window);
}

static void deny_a_preceding_put(void)
{
    put_between_fences(MPI_MODE_NOPRECEDE, is_cured ? MPI_MODE_NOPUT : MPI_MODE_NOPRECEDE);
}

static void assert_on_one_rank(void)
{
    put_between_fences(0, is_cured || rank ? MPI_MODE_NOSUCCEED : 0);
}

static void deny_a_coming_put(void)
{
    put_between_fences(is_cured && rank ? 0 : MPI_MODE_NOPUT, 0);
}

static void put_after_post(int posted, int started)
{
    MPI_Win window = new_window();
    MPI_Group all, other;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_excl(all, 1, &rank, &other);
    if (rank == 1)
        MPI_Win_post(other, posted, window);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Win_start(other, started, window);
        put_from_rank_0(window);
        MPI_Win_complete(window);
    } else {
        MPI_Win_wait(window);
    }
    MPI_Win_free(&window);
}

static void deny_a_put_in_a_post(void)
{
    put_after_post(is_cured ? 0 : MPI_MODE_NOPUT, 0);
}

static void skip_the_check_on_one_side(void)
{
    put_after_post(is_cured ? MPI_MODE_NOCHECK : 0, MPI_MODE_NOCHECK);
}

TEST(assertions_must_be_true)
{
    assert_rule(deny_a_preceding_put, "mpi-error", "has an MPI_Put to complete");
    assert_rule(assert_on_one_rank, "mpi-error", "calls assert MPI_MODE_NOSUCCEED");
    assert_rule(deny_a_coming_put, "mpi-error", "MPI_Win_fence made the assertion");
    assert_rule(deny_a_put_in_a_post, "mpi-error", "MPI_Win_post made the assertion");
    assert_rule(skip_the_check_on_one_side, "mpi-error", "calls assert MPI_MODE_NOCHECK");
}

static MPI_Win window_with_a_put(void)
{
    MPI_Win window = new_window();
    MPI_Win_fence(0, window);
    put_from_rank_0(window);
    if (is_cured)
        MPI_Win_fence(0, window);
    return window;
}

static void free_in_an_epoch(void)
{
    MPI_Win_free(&(MPI_Win){window_with_a_put()});
}

static void lock_in_an_epoch(void)
{
    MPI_Win window = window_with_a_put();
    MPI_Win_lock_all(0, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void finalize_in_an_epoch(void)
{
    window_with_a_put();
}

static void sync_outside_an_epoch(void)
{
    MPI_Win window = new_window();
    MPI_Win_lock_all(0, window);
    MPI_Win_sync(window);
    MPI_Win_unlock_all(window);
    if (!is_cured)
        MPI_Win_sync(window);
    MPI_Win_free(&window);
}

TEST(calls_must_suit_the_epoch)
{
    assert_rule(free_in_an_epoch, "mpi-error", "MPI_Win_free is called inside an epoch");
    assert_rule(lock_in_an_epoch, "mpi-error", "MPI_Win_lock_all is called inside an epoch");
    assert_rule(finalize_in_an_epoch, "mpi-error", "MPI_Finalize is called inside an epoch");
    assert_rule(sync_outside_an_epoch, "mpi-error", "outside a passive target epoch");
}

static void select_nothing(void)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(1, (int[]){4}, (int[]){is_cured}, (int[]){0}, MPI_ORDER_C, MPI_INT,
                             &type);
    MPI_Type_free(&type);
}

static void exchange_nothing(void)
{
    int zeros[2] = {0};
    MPI_Datatype types[2] = {MPI_INT, is_cured ? MPI_INT : MPI_DATATYPE_NULL};
    MPI_Alltoallw(&value, zeros, zeros, types, &cell, zeros, zeros, types, WORLD);
}

TEST(empty_data_must_be_well_formed)
{
    assert_rule(select_nothing, "bad-argument", "a subsize is 0");
    assert_rule(exchange_nothing, "bad-argument", "MPI_DATATYPE_NULL");
}

/* Gives the other rank time to get ahead, which must not change the verdict. */
static void signal_or_sleep(void)
{
    if (is_cured)
        MPI_Barrier(WORLD);
    else if (rank == 0)
        usleep(20000);
}

static void reuse_the_attached_buffer(void)
{
    static _Thread_local char room[MPI_BSEND_OVERHEAD + sizeof value];
    MPI_Buffer_attach(room, sizeof room);
    for (int round = 0; round < 40; round++) {
        if (rank == 0)
            MPI_Bsend(&value, 1, MPI_INT, 1, 0, WORLD);
        else
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        signal_or_sleep();
    }
}

static void attach_a_round_size(void)
{
    static _Thread_local char room[1000];
    MPI_Buffer_attach(room, sizeof room);
    for (int round = 0; round < (is_cured ? 7 : 8); round++)
        if (rank == 0)
            MPI_Bsend(&value, 1, MPI_INT, 1, 0, WORLD);
    MPI_Barrier(WORLD);
    for (int round = 0; rank == 1 && round < (is_cured ? 7 : 8); round++)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void send_when_probably_ready(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1)
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, &request);
    signal_or_sleep();
    if (rank == 0)
        MPI_Rsend(&value, 1, MPI_INT, 1, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(a_buffer_that_serves_on_the_usual_libraries_gets_a_warning)
{
    is_cured = true;
    struct result result = run_ranks_with("SHMEMU_CHECK", "1", 2, attach_a_round_size);
    assert_status(result, 0);
    assert_contains(result.err, "warning[bad-argument]: MPI_Bsend finds room only where");
    is_cured = false;
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 2, attach_a_round_size), "bad-argument",
                   "needs 516 bytes");
}

TEST(lucky_timing_is_no_synchronization)
{
    assert_rule(reuse_the_attached_buffer, "bad-argument", "keeps its room until");
    assert_rule(send_when_probably_ready, "mpi-error", "has posted the receive");
}

static void *enter_barrier(void *comm)
{
    MPI_Barrier(comm);
    return NULL;
}

/* Rank 1 never comes unless it is cured, so the two threads are sure to overlap. */
static void meet_on_two_threads(void)
{
    MPI_Comm comm = WORLD;
    pthread_t thread;
    if (is_cured)
        MPI_Comm_dup(WORLD, &comm);
    else if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    pe_thread_create(&thread, NULL, enter_barrier, comm);
    if (!is_cured)
        pthread_detach(thread); /* the job ends before a join */
    MPI_Barrier(WORLD);
    if (is_cured)
        pthread_join(thread, NULL);
}

TEST(threads_need_their_own_communicators)
{
    assert_rule(meet_on_two_threads, "thread-misuse", "collective on the same communicator");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(assertions_must_be_true),
        CASE(calls_must_suit_the_epoch),
        CASE(empty_data_must_be_well_formed),
        CASE(a_buffer_that_serves_on_the_usual_libraries_gets_a_warning),
        CASE(lucky_timing_is_no_synchronization),
        CASE(threads_need_their_own_communicators),
    };
    return RUN_CASES(cases);
}
