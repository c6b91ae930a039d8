/* Deliberate mistakes, each of which must be a finding. */
#include "tests/support/ranks.h"

static _Thread_local int buffer[8192];

FINDING_TEST(a_rank_out_of_range, 2, "bad-pe",
             "the destination is rank 2, but MPI_COMM_WORLD has 2")
{
    MPI_Send(buffer, 1, MPI_INT, size, 0, WORLD);
}

FINDING_TEST(a_call_after_finalize, 1, "not-initialized", "after MPI_Finalize")
{
    MPI_Finalize();
}

FINDING_TEST(a_truncated_message, 2, "mpi-error", "8 bytes from rank 0 with tag 3 is truncated")
{
    if (rank == 0)
        MPI_Send(buffer, 2, MPI_INT, 1, 3, WORLD);
    else
        MPI_Recv(buffer, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
}

FINDING_TEST(a_freed_communicator, 1, "bad-argument", "it was freed, or never created")
{
    MPI_Comm comm, stale;
    MPI_Comm_dup(WORLD, &comm);
    stale = comm;
    MPI_Comm_free(&comm);
    MPI_Barrier(stale);
}

FINDING_TEST(different_collectives, 2, "collective-mismatch", "different routines")
{
    if (rank == 0)
        MPI_Barrier(WORLD);
    else
        MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, WORLD);
}

FINDING_TEST(different_roots, 2, "collective-mismatch", "different roots")
{
    MPI_Bcast(buffer, 1, MPI_INT, 1 - rank, WORLD);
}

FINDING_TEST(different_operations, 2, "collective-mismatch", "different operations")
{
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, rank ? MPI_SUM : MPI_MAX, WORLD);
}

FINDING_TEST(a_maximum_against_its_location, 2, "collective-mismatch", "maximum and its location")
{
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, rank ? MPI_INT : MPI_2INT, rank ? MPI_MAX : MPI_MAXLOC,
                  WORLD);
}

static void keep_right(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)left, (void)right, (void)count, (void)type;
}

FINDING_TEST(an_own_operation_against_a_predefined_one, 2, "collective-mismatch",
             "an operation of the program's own")
{
    MPI_Op op;
    MPI_Op_create(keep_right, 0, &op);
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, rank ? MPI_SUM : op, WORLD);
}

FINDING_TEST(a_change_to_a_builtin, 1, "bad-argument", "MPI_TAG_UB is read-only")
{
    MPI_Comm_set_attr(WORLD, MPI_TAG_UB, buffer);
}

FINDING_TEST(the_total_as_a_gathers_count, 2, "collective-mismatch", "expects 8 bytes from rank")
{
    MPI_Allgather(&rank, 1, MPI_INT, buffer, size, MPI_INT, WORLD);
}

FINDING_TEST(a_wrong_tag, 2, "deadlock", "differs only in its tag")
{
    if (rank == 0)
        MPI_Send(buffer, 1, MPI_INT, 1, 5, WORLD);
    else
        MPI_Recv(buffer, 1, MPI_INT, 0, 6, WORLD, MPI_STATUS_IGNORE);
}

FINDING_TEST(large_sends_head_to_head, 2, "deadlock", "is not buffered")
{
    MPI_Send(buffer, COUNT_OF(buffer), MPI_INT, 1 - rank, 0, WORLD);
}

FINDING_TEST(a_ring_that_sends_first, 3, "deadlock", "use MPI_Sendrecv, or post MPI_Irecv first")
{
    MPI_Ssend(buffer, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
}

FINDING_TEST(a_put_past_the_window, 1, "out-of-bounds", "at displacement 4 (byte 16)")
{
    MPI_Win window;
    MPI_Win_create(buffer, 16, 4, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, 0, 4, 1, MPI_INT, window);
}

FINDING_TEST(a_lock_held_across_a_barrier, 2, "deadlock", "holds exclusively")
{
    MPI_Win window;
    MPI_Win_create(buffer, 16, 4, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(WORLD);
}

static int call_before_init(void *unused)
{
    (void)unused;
    return MPI_Barrier(WORLD);
}

static void abort_on_rank_1(void)
{
    if (rank == 1)
        MPI_Abort(WORLD, 42);
}

static void abort_with_a_zero_low_byte(void)
{
    MPI_Abort(WORLD, 512);
}

TEST(starting_late_and_ending_early)
{
    assert_finding(run_pes(2, call_before_init, NULL), "not-initialized", "before MPI_Init");
    struct result aborted = run_ranks(3, abort_on_rank_1);
    assert_status(aborted, 42);
    assert_contains(aborted.err, "PE 1 called MPI_Abort with code 42 at ");
    assert_status(run_ranks(1, abort_with_a_zero_low_byte), 1);
}

static void rely_on_buffering(void)
{
    MPI_Send(buffer, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(buffer, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void confuse_types(void)
{
    _Alignas(int) char bytes[2 * sizeof(int)];
    MPI_Sendrecv(buffer, 2, MPI_INT, rank, 0, bytes, 1, MPI_FLOAT_INT, rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

static void confuse_types_in_a_broadcast(void)
{
    static _Thread_local _Alignas(int) char bytes[4 * sizeof(int)];
    MPI_Bcast(bytes, 1, rank ? MPI_FLOAT : MPI_INT, 0, WORLD);
}

static void forget_a_request(void)
{
    MPI_Request request;
    MPI_Irecv(buffer, 1, MPI_INT, rank, 0, WORLD, &request);
}

static void send_before_ready(void)
{
    MPI_Request request;
    MPI_Irsend(&rank, 1, MPI_INT, rank, 0, WORLD, &request);
    MPI_Recv(buffer, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void start_before_post(void)
{
    MPI_Win window;
    MPI_Group all;
    MPI_Win_create(buffer, 16, 4, MPI_INFO_NULL, WORLD, &window);
    MPI_Comm_group(WORLD, &all);
    MPI_Win_start(all, 0, window);
    MPI_Win_post(all, 0, window);
    MPI_Put(&size, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    EXPECT(buffer[0] == size);
}

static void put_after_unlocking(void)
{
    MPI_Win window;
    MPI_Win_create(buffer, 16, 4, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    MPI_Win_unlock(rank, window);
    MPI_Put(&size, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
}

static void forget_the_overhead(void)
{
    MPI_Buffer_attach(buffer + 1, 16);
    MPI_Bsend(&rank, 1, MPI_INT, rank, 0, WORLD);
    MPI_Recv(buffer, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void free_a_keyval_twice(void)
{
    int key;
    MPI_Comm_create_keyval(NULL, NULL, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, buffer);
    MPI_Comm_free_keyval(&(int){key});
    MPI_Comm_free_keyval(&key);
}

static void mix_blocking_and_nonblocking(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank)
        MPI_Bcast(buffer, 1, MPI_INT, 0, WORLD);
    else
        MPI_Ibcast(buffer, 1, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void assert_only_check_finds(void (*body)(void), const char *kind, const char *part)
{
    assert_clean(run_ranks(2, body));
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 2, body), kind, part);
}

TEST(check_finds_what_libraries_tolerate)
{
    assert_only_check_finds(rely_on_buffering, "deadlock", "under --check no send is buffered");
    assert_only_check_finds(confuse_types, "type-mismatch", "MPI_INT is received as MPI_FLOAT");
    assert_only_check_finds(confuse_types_in_a_broadcast, "type-mismatch",
                            "MPI_Bcast sends MPI_INT");
    assert_only_check_finds(send_before_ready, "mpi-error", "has posted the receive");
    assert_only_check_finds(start_before_post, "deadlock", "to make the matching call");
    assert_only_check_finds(forget_a_request, "open-request", "a request from MPI_Irecv");
    assert_only_check_finds(put_after_unlocking, "mpi-error", "no epoch is open");
    assert_only_check_finds(forget_the_overhead, "bad-argument", "MPI_BSEND_OVERHEAD");
    assert_only_check_finds(free_a_keyval_twice, "bad-argument", "has been freed already");
    assert_only_check_finds(mix_blocking_and_nonblocking, "collective-mismatch", "MPI_Ibcast");
}

static void broadcast_into_a_wider_type(void)
{
    buffer[0] = rank ? 0 : 42;
    MPI_Bcast(buffer, 1, rank ? MPI_LONG : MPI_INT, 0, WORLD);
    EXPECT(buffer[0] == 42);
}

static void reduce_into_the_source(void)
{
    buffer[0] = 1;
    MPI_Allreduce(buffer, buffer, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT(buffer[0] == size);
}

static void gather_from_the_own_block(void)
{
    buffer[rank] = rank + 1;
    MPI_Allgatherv(&buffer[rank], 1, MPI_INT, buffer, (int[]){1, 1}, (int[]){0, 1}, MPI_INT, WORLD);
    EXPECT(buffer[0] == 1 && buffer[1] == 2);
}

static void scatter_onto_the_own_block(void)
{
    MPI_Scatter(buffer, 1, MPI_INT, &buffer[rank], 1, MPI_INT, 1, WORLD);
}

static void exchange_within_the_same_blocks(void)
{
    int counts[] = {rank, 1 - rank}, places[] = {0, 0};
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    buffer[0] = rank;
    MPI_Alltoallw(buffer, counts, places, types, buffer, counts, places, types, WORLD);
    EXPECT(buffer[0] == 1 - rank);
}

static void assert_only_check_stops(void (*body)(void), const char *kind, const char *part)
{
    struct result result = run_ranks(2, body);
    assert_status(result, 0);
    assert_contains(result.err, "shmemu: warning[");
    assert_contains(result.err, part);
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 2, body), kind, part);
}

TEST(what_is_free_to_notice_is_a_warning)
{
    assert_only_check_stops(broadcast_into_a_wider_type, "collective-mismatch", "different types");
    assert_only_check_stops(reduce_into_the_source, "bad-argument", "are the same");
    assert_only_check_stops(gather_from_the_own_block, "bad-argument", "are the same");
    assert_only_check_stops(scatter_onto_the_own_block, "bad-argument", "are the same");
    assert_only_check_stops(exchange_within_the_same_blocks, "bad-argument", "are the same");
}

PORTABLE_TEST(one_array_may_serve_both_roles_in_different_places, 2)
{
    int array[4] = {rank, rank}, ones[] = {1, 1};
    MPI_Alltoallv(array, ones, (int[]){0, 1}, MPI_INT, array, ones, (int[]){2, 3}, MPI_INT, WORLD);
    EXPECT(array[2] == 0 && array[3] == 1);
    MPI_Gatherv(array, rank, MPI_INT, array, (int[]){0, 1}, (int[]){0, 0}, MPI_INT, 0, WORLD);
    EXPECT(array[0] == 1);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_rank_out_of_range),
        CASE(a_call_after_finalize),
        CASE(a_truncated_message),
        CASE(a_freed_communicator),
        CASE(different_collectives),
        CASE(different_roots),
        CASE(different_operations),
        CASE(a_maximum_against_its_location),
        CASE(an_own_operation_against_a_predefined_one),
        CASE(a_change_to_a_builtin),
        CASE(the_total_as_a_gathers_count),
        CASE(a_wrong_tag),
        CASE(large_sends_head_to_head),
        CASE(a_ring_that_sends_first),
        CASE(a_put_past_the_window),
        CASE(a_lock_held_across_a_barrier),
        CASE(starting_late_and_ending_early),
        CASE(check_finds_what_libraries_tolerate),
        CASE(what_is_free_to_notice_is_a_warning),
        CASE(one_array_may_serve_both_roles_in_different_places),
    };
    return RUN_CASES(cases);
}
