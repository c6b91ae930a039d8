/* As ordering_test.c, for MPI. Each program has a twin with one step missing. The twin must fail
 * within 20 seeds, and the program itself under none, with --check or without. */
#include "tests/support/ranks.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS = 20, LENGTH = 8, SECRET = 42 };

#define IGNORE MPI_STATUS_IGNORE

static bool is_right;
static void (*act)(void);

/* Every rank has a window of LENGTH zeros, and `next` is the rank after it. */
static _Thread_local MPI_Win window;
static _Thread_local int *cells, next;
static const int secret = SECRET;

static void perform(void)
{
    next = (rank + 1) % size;
    MPI_Win_allocate(LENGTH * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &window);
    memset(cells, 0, LENGTH * sizeof(int));
    MPI_Barrier(WORLD);
    act();
    MPI_Win_free(&window);
}

static struct result run_with_seed(int seed, int npes)
{
    return run_ranks_with("SHMEMU_CHAOS", case_text("%d", seed), npes, perform);
}

static void assert_always_passes(int npes, void (*program)(void))
{
    act = program;
    is_right = true;
    for (int seed = 1; seed <= 2 * SEEDS; seed++) {
        setenv("SHMEMU_CHECK", seed > SEEDS ? "1" : "0", true);
        assert_only_leaks(run_with_seed(seed, npes));
    }
    unsetenv("SHMEMU_CHECK");
}

/* Any 20 seeds should do, so a fair share of them must show the bug, and show it again. */
static void assert_only_twin_fails(int npes, void (*program)(void))
{
    assert_always_passes(npes, program);
    is_right = false;
    int failures = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct result result = run_with_seed(seed, npes);
        assert_in_range(result.status, 0, 1);
        assert_string_equal(run_with_seed(seed, npes).err, result.err);
        failures += result.status;
    }
    assert_in_range(failures, 3, SEEDS);
}

static void put(const int *value, int index)
{
    MPI_Put(value, 1, MPI_INT, next, index, 1, MPI_INT, window);
}

static void expect_after_barrier(int index, int value)
{
    MPI_Barrier(WORLD);
    MPI_Win_sync(window);
    EXPECT(cells[index] == value);
}

static void get_before_the_fence(void)
{
    int got = 0;
    cells[0] = SECRET;
    MPI_Win_fence(0, window);
    MPI_Get(&got, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    int early = got;
    MPI_Win_fence(0, window);
    EXPECT((is_right ? got : early) == SECRET);
}

static void reuse_origin_before_the_fence(void)
{
    int value = SECRET;
    MPI_Win_fence(0, window);
    put(&value, 0);
    if (!is_right)
        value = -1;
    MPI_Win_fence(0, window);
    EXPECT(cells[0] == SECRET);
}

static void flush_only_locally(void)
{
    int value = SECRET;
    MPI_Win_lock_all(0, window);
    put(&value, 0);
    (is_right ? MPI_Win_flush : MPI_Win_flush_local)(next, window);
    value = -1;
    MPI_Barrier(WORLD);
    int early = cells[0];
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
    if (cells[0] != SECRET)
        MPI_Abort(WORLD, 3);
    EXPECT(early == SECRET);
}

static void flush_another_target(void)
{
    MPI_Win_lock_all(0, window);
    put(&secret, 0);
    MPI_Win_flush(is_right ? next : rank, window);
    expect_after_barrier(0, SECRET);
    MPI_Win_unlock_all(window);
}

static void wait_for_rput(void)
{
    MPI_Request request;
    MPI_Win_lock_all(0, window);
    MPI_Rput(&secret, 1, MPI_INT, next, 0, 1, MPI_INT, window, &request);
    MPI_Wait(&request, IGNORE);
    if (is_right)
        MPI_Win_flush_all(window);
    expect_after_barrier(0, SECRET);
    MPI_Win_unlock_all(window);
}

static void read_fetched_value(void)
{
    int ticket = -1;
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Fetch_and_op(&secret, &ticket, MPI_INT, next, 0, MPI_SUM, window);
    if (is_right)
        MPI_Win_flush_local(next, window);
    int early = ticket;
    MPI_Win_unlock(next, window);
    EXPECT(early == 0);
}

static void accumulate_as_flag(void)
{
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        put(&secret, 0);
        if (is_right)
            MPI_Win_flush(next, window);
        MPI_Accumulate(&secret, 1, MPI_INT, next, 1, 1, MPI_INT, MPI_REPLACE, window);
        MPI_Win_flush(next, window);
    } else {
        for (int flag = 0; !flag; MPI_Win_flush(rank, window))
            MPI_Fetch_and_op(NULL, &flag, MPI_INT, rank, 1, MPI_NO_OP, window);
        EXPECT(cells[0] == SECRET);
    }
    MPI_Win_unlock_all(window);
}

static void last_element_as_flag(void)
{
    static const int message[LENGTH] = {SECRET, [LENGTH - 1] = 1};
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
        MPI_Put(message, LENGTH, MPI_INT, next, 0, LENGTH, MPI_INT, window);
        MPI_Win_unlock(next, window);
    }
    if (is_right)
        MPI_Barrier(WORLD);
    while (rank == 1 && !cells[LENGTH - 1])
        MPI_Win_sync(window);
    EXPECT(rank == 0 || cells[0] == SECRET);
}

static void read_before_win_wait(void)
{
    MPI_Group world, other;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &next, &other);
    MPI_Win_post(other, 0, window);
    MPI_Win_start(other, 0, window);
    put(&secret, 0);
    MPI_Win_complete(window);
    MPI_Barrier(WORLD);
    int early = cells[0];
    MPI_Win_wait(window);
    EXPECT((is_right ? cells[0] : early) == SECRET);
}

static void reuse_isend_buffer(void)
{
    int value = SECRET, got;
    MPI_Request request;
    MPI_Isend(&value, 1, MPI_INT, next, 0, WORLD, &request);
    if (!is_right)
        value = -1;
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    EXPECT(got == SECRET);
}

static void read_irecv_buffer(void)
{
    int got = 0;
    MPI_Request request;
    MPI_Recv_init(&got, 1, MPI_INT, next, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Send(&secret, 1, MPI_INT, next, 0, WORLD);
    MPI_Barrier(WORLD);
    int early = got;
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
    EXPECT((is_right ? got : early) == SECRET);
}

static void read_imrecv_buffer(void)
{
    int got = 0;
    MPI_Message message;
    MPI_Request requests[2];
    MPI_Isend(&secret, 1, MPI_INT, next, 0, WORLD, &requests[0]);
    MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, IGNORE);
    MPI_Imrecv(&got, 1, MPI_INT, &message, &requests[1]);
    int early = got;
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT((is_right ? got : early) == SECRET);
}

/* With one rank, nobody else can be what it waits for. */
static void read_iallreduce_result(void)
{
    int sum = 0;
    MPI_Request request;
    MPI_Iallreduce(&secret, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    int early = sum;
    MPI_Wait(&request, IGNORE);
    EXPECT((is_right ? sum : early) == SECRET * size);
}

static void test_once(void)
{
    int got, is_done;
    MPI_Request request;
    MPI_Irecv(&got, 1, MPI_INT, next, 0, WORLD, &request);
    MPI_Send(&secret, 1, MPI_INT, next, 0, WORLD);
    MPI_Barrier(WORLD);
    do
        MPI_Test(&request, &is_done, IGNORE);
    while (is_right && !is_done);
    MPI_Wait(&request, IGNORE);
    EXPECT(is_done && got == SECRET);
}

static void probe_once(void)
{
    int got, is_there;
    MPI_Request request;
    MPI_Isend(&secret, 1, MPI_INT, next, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    do
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &is_there, IGNORE);
    while (is_right && !is_there);
    MPI_Recv(&got, 1, MPI_INT, next, 0, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    EXPECT(is_there);
}

/* Only a synchronous send is matched by the time that it returns. */
static void wildcard_across_a_barrier(void)
{
    int first = -1, second;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1)
        MPI_Irecv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    if (rank == 0)
        (is_right ? MPI_Ssend : MPI_Send)(&rank, 1, MPI_INT, 1, 0, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 2)
        MPI_Send(&rank, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1)
        MPI_Recv(&second, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    EXPECT(rank != 1 || first == 0);
}

#define TWINS(program, npes)                   \
    TEST(program##_needs_its_step)             \
    {                                          \
        assert_only_twin_fails(npes, program); \
    }

/* clang-format off */
#define ALL_TWINS(X)                                                                        \
    X(get_before_the_fence, 2) X(reuse_origin_before_the_fence, 2) X(flush_only_locally, 2) \
    X(flush_another_target, 3) X(wait_for_rput, 2) X(read_fetched_value, 2)                 \
    X(accumulate_as_flag, 2) X(last_element_as_flag, 2) X(read_before_win_wait, 2)          \
    X(reuse_isend_buffer, 2) X(read_irecv_buffer, 2) X(read_imrecv_buffer, 2)               \
    X(read_iallreduce_result, 1) X(test_once, 2) X(probe_once, 2)                           \
    X(wildcard_across_a_barrier, 3)

ALL_TWINS(TWINS)
/* clang-format on */

/* More than are ever pending, with a datatype that is freed while they are. */
static void accumulates_keep_their_order(void)
{
    enum { UPDATES = 300 };
    int values[UPDATES][2], fetched[UPDATES];
    MPI_Datatype spread;
    MPI_Type_indexed(2, (int[]){1, 1}, (int[]){3, 0}, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    MPI_Win_lock_all(0, window);
    for (int index = 0; index < UPDATES; index++) {
        values[index][0] = values[index][1] = fetched[index] = index + 1;
        MPI_Accumulate(values[index], 2, MPI_INT, next, 0, 1, spread, MPI_REPLACE, window);
        MPI_Fetch_and_op(&fetched[index], &fetched[index], MPI_INT, next, 3, MPI_SUM, window);
    }
    MPI_Type_free(&spread);
    MPI_Win_flush_all(window);
    for (int index = 0; index < UPDATES; index++)
        EXPECT(fetched[index] == index + 1);
    expect_after_barrier(3, 2 * UPDATES);
    MPI_Win_unlock_all(window);
}

/* Every mode of send and of receive, and a probe that must not see what a receive has claimed. */
static void messages_keep_their_order(void)
{
    int values[4] = {0, 1, 2, 3}, got[4], is_done;
    char attached[MPI_BSEND_OVERHEAD + sizeof(int)];
    MPI_Request requests[4];
    MPI_Status status;
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Irecv(&got[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(&got[1], 1, MPI_INT, next, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Barrier(WORLD);
    MPI_Isend(&values[0], 1, MPI_INT, next, 0, WORLD, &requests[2]);
    MPI_Rsend(&values[1], 1, MPI_INT, next, 1, WORLD);
    MPI_Bsend(&values[2], 1, MPI_INT, next, 2, WORLD);
    MPI_Issend(&values[3], 1, MPI_INT, next, 3, WORLD, &requests[3]);
    MPI_Probe(next, MPI_ANY_TAG, WORLD, &status);
    MPI_Recv(&got[2], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    MPI_Recv(&got[3], 1, MPI_INT, next, MPI_ANY_TAG, WORLD, IGNORE);
    do
        MPI_Testall(4, requests, &is_done, MPI_STATUSES_IGNORE);
    while (!is_done);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    EXPECT(status.MPI_TAG == 2 && memcmp(got, values, sizeof got) == 0);
}

static void unmatched_requests_can_be_cancelled(void)
{
    int got, is_cancelled;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&got, 1, MPI_INT, next, 1, WORLD, &requests[0]);
    MPI_Isend(&secret, 1, MPI_INT, next, 2, WORLD, &requests[1]);
    MPI_Cancel(&requests[0]);
    MPI_Cancel(&requests[1]);
    MPI_Waitall(2, requests, statuses);
    for (int index = 0; index < 2; index++)
        EXPECT(MPI_Test_cancelled(&statuses[index], &is_cancelled) == MPI_SUCCESS && is_cancelled);
}

static void add_on_own_rank(void *left, void *right, int *count, MPI_Datatype *type)
{
    int own_rank, type_size;
    MPI_Comm_rank(WORLD, &own_rank);
    MPI_Type_size(*type, &type_size);
    EXPECT(own_rank == rank && *count == 1 && type_size == sizeof(int));
    *(int *)right += *(int *)left;
}

static void collectives_start_in_order(void)
{
    int sum, root_value = rank ? 0 : SECRET, most;
    MPI_Op add;
    MPI_Request requests[2];
    MPI_Op_create(add_on_own_rank, true, &add);
    MPI_Iallreduce(&secret, &sum, 1, MPI_INT, add, WORLD, &requests[0]);
    MPI_Ibcast(&root_value, 1, MPI_INT, 0, WORLD, &requests[1]);
    MPI_Allreduce(&rank, &most, 1, MPI_INT, MPI_MAX, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(sum == SECRET * size && root_value == SECRET && most == size - 1);
}

/* The flag is read when the get is completed, which may be long after it was issued. */
static void a_late_get_still_orders(void)
{
    shmem_init();
    int *data = shmem_calloc(1, sizeof *data), flag = 0;
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        shmem_int_p(data, SECRET, 1);
        shmem_quiet();
        MPI_Accumulate(&secret, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, window);
    }
    for (; rank == 1 && !flag; MPI_Win_flush_all(window))
        MPI_Fetch_and_op(NULL, &flag, MPI_INT, 0, 0, MPI_NO_OP, window);
    EXPECT(rank == 0 || shmem_int_g(data, 1) == SECRET);
    MPI_Win_unlock_all(window);
    shmem_finalize();
}

#define VALID(program, npes)                 \
    TEST(program##_under_every_seed)         \
    {                                        \
        assert_always_passes(npes, program); \
    }

/* clang-format off */
#define ALL_VALID(X)                                                            \
    X(accumulates_keep_their_order, 2) X(messages_keep_their_order, 2)          \
    X(unmatched_requests_can_be_cancelled, 2) X(collectives_start_in_order, 3)  \
    X(a_late_get_still_orders, 2)

ALL_VALID(VALID)
/* clang-format on */

#define TWIN_CASE(program, npes) CASE(program##_needs_its_step),
#define VALID_CASE(program, npes) CASE(program##_under_every_seed),

int main(void)
{
    const struct CMUnitTest cases[] = {ALL_TWINS(TWIN_CASE) ALL_VALID(VALID_CASE)};
    return RUN_CASES(cases);
}
