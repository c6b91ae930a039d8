/* Nonblocking collectives that the scheduler holds, and that start in a later call. */
#include "tests/support/ranks.h"

#include <pthread.h>
#include <string.h>

enum { SEEDS = 20, SECRET = 42 };

static const int secret = SECRET;

static struct result run_with_seed(int seed, void (*program)(void))
{
    return run_ranks_with("SHMEMU_CHAOS", case_text("%d", seed), 2, program);
}

static void start_different_collectives(void)
{
    MPI_Request request;
    int value = 0;
    MPI_Ibcast(&value, 1, MPI_INT, rank, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(a_finding_in_a_late_operation_ends_the_job)
{
    for (int seed = 1; seed <= SEEDS; seed++)
        assert_finding(run_with_seed(seed, start_different_collectives), "collective-mismatch",
                       "root");
}

static void *wait_for_request(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static void hand_a_collective_to_a_thread(void)
{
    MPI_Request request;
    pthread_t thread;
    MPI_Ibarrier(WORLD, &request);
    EXPECT(pthread_create(&thread, NULL, wait_for_request, &request) == 0);
    pthread_join(thread, NULL);
}

TEST(another_thread_can_wait_for_a_collective)
{
    for (int seed = 1; seed <= SEEDS / 4; seed++)
        assert_status(run_with_seed(seed, hand_a_collective_to_a_thread), 0);
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* MPI promises progress in a loop of tests, whatever they are of. The thread makes the PEs run in
 * parallel, where the clock delivers everything but a collective. */
static void probe_while_a_barrier_is_held(void)
{
    MPI_Request request;
    pthread_t thread;
    int has_message = false;
    MPI_Ibarrier(WORLD, &request);
    if (rank == 1) {
        EXPECT(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
        pthread_join(thread, NULL);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        return;
    }
    while (!has_message)
        MPI_Iprobe(1, 0, WORLD, &has_message, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(a_loop_of_unrelated_tests_starts_a_collective)
{
    for (int seed = 1; seed <= SEEDS; seed++)
        assert_status(run_with_seed(seed, probe_while_a_barrier_is_held), 0);
}

static void *add_secret(void *sum)
{
    *(int *)sum += SECRET;
    return NULL;
}

static void add_on_a_thread(void *left, void *right, int *count, MPI_Datatype *type)
{
    pthread_t thread;
    EXPECT(*(int *)left == SECRET && *count == 1 && *type == MPI_INT);
    EXPECT(pthread_create(&thread, NULL, add_secret, right) == 0);
    pthread_join(thread, NULL);
}

static void reduce_on_a_thread(void)
{
    int sum;
    MPI_Op add;
    MPI_Request request;
    MPI_Op_create(add_on_a_thread, true, &add);
    MPI_Iallreduce(&secret, &sum, 1, MPI_INT, add, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(sum == 2 * SECRET);
}

TEST(a_late_reduction_can_start_and_join_a_thread)
{
    for (int seed = 1; seed <= SEEDS / 4; seed++) {
        struct result result = run_with_seed(seed, reduce_on_a_thread);
        assert_status(result, 0);
        assert_non_null(strstr(result.err, "starts a thread of its own"));
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(a_finding_in_a_late_operation_ends_the_job),
                                       CASE(another_thread_can_wait_for_a_collective),
                                       CASE(a_loop_of_unrelated_tests_starts_a_collective),
                                       CASE(a_late_reduction_can_start_and_join_a_thread)};
    return RUN_CASES(cases);
}
