/* What is left at MPI_Finalize, and who calls it. */
#include "tests/support/marks.h"
#include "tests/support/ranks.h"

#include "pe_threads.h"

#include <stdlib.h>

static _Thread_local int value;

static struct result checked(int npes, void (*body)(void))
{
    assert_clean(run_ranks(npes, body));
    return run_ranks_with("SHMEMU_CHECK", "1", npes, body);
}

static void buffer_three_and_receive_one(void)
{
    static _Thread_local char room[3 * (MPI_BSEND_OVERHEAD + sizeof value)];
    MPI_Buffer_attach(room, sizeof room);
    for (int round = 0; rank == 1 && round < 3; round++)
        MPI_Bsend(&value, 1, MPI_INT, 2, 7, WORLD);
    if (rank == 2)
        MPI_Recv(&value, 1, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
}

static void send_and_forget(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        MPI_Request_free(&request);
    }
}

static void receive_and_forget(void)
{
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, &request);
        MPI_Request_free(&request);
    }
}

static void probe_and_forget(void)
{
    MPI_Message message;
    send_and_forget();
    if (rank == 1)
        MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
}

TEST(unmatched_messages_and_receives_are_errors)
{
    struct result result = checked(3, buffer_three_and_receive_one);
    assert_finding(result, "lost-message", "PE 1 sent 4 bytes with tag 7 to PE 2");
    assert_contains(result.err, "leaves 2 of them");
    assert_finding(checked(2, send_and_forget), "lost-message", "from MPI_Isend");
    assert_finding(checked(2, probe_and_forget), "lost-message", "MPI_Mprobe has taken");
    assert_finding(checked(2, receive_and_forget), "open-request", "no message comes");
}

static void match_freed_requests_and_cancel(void)
{
    MPI_Request request;
    send_and_forget();
    receive_and_forget();
    MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(matched_and_cancelled_ones_are_not_under_any_schedule)
{
    assert_clean(checked(2, match_freed_requests_and_cancel));
    setenv("SHMEMU_CHECK", "1", 1);
    for (int seed = 1; seed <= 40; seed++) {
        struct result result = run_ranks_with("SHMEMU_CHAOS", case_text("%d", seed), 2,
                                              match_freed_requests_and_cancel);
        assert_status(result, 0);
    }
    unsetenv("SHMEMU_CHECK");
}

static void leak_some(void)
{
    MPI_Datatype inner, outer;
    MPI_Comm comm;
    MPI_Group group;
    MPI_Request request;
    for (int round = 0; round < 5; round++) {
        MPI_Type_contiguous(2, MPI_INT, &inner);
        MPI_Type_vector(2, 1, 2, inner, &outer);
        MPI_Type_free(&inner);
    }
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_group(comm, &group);
    MPI_Send_init(&value, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Comm_free(&comm);
}

TEST(leaks_are_one_warning_for_each_line)
{
    struct result result = checked(3, leak_some);
    assert_only_leaks(result);
    assert_int_equal(occurrences(result.err, "warning[leak]"), 3);
    assert_contains(result.err, "the datatype from MPI_Type_vector is never freed");
    assert_contains(result.err, "leaves 15 of them");
    assert_contains(result.err, "PEs 0-2 at");
    assert_contains(result.err, "call MPI_Group_free");
    assert_contains(result.err, "call MPI_Request_free");
}

static int return_without_finalizing(void *status)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(WORLD);
    return *(int *)status;
}

TEST(only_a_successful_exit_needs_finalize)
{
    assert_clean(run_pes(2, return_without_finalizing, &(int){0}));
    setenv("SHMEMU_CHECK", "1", 1);
    struct result success = run_pes(2, return_without_finalizing, &(int){0});
    struct result failure = run_pes(2, return_without_finalizing, &(int){3});
    unsetenv("SHMEMU_CHECK");
    assert_finding(success, "no-finalize", "without calling MPI_Finalize");
    assert_status(failure, 3);
    assert_string_equal(failure.err, "");
}

static void *finalize(void *unused)
{
    MPI_Finalize();
    return unused;
}

static int finalize_on_another_thread(void *unused)
{
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &value);
    pe_thread_create(&thread, NULL, finalize, unused);
    return pthread_join(thread, NULL);
}

TEST(finalize_belongs_to_the_initializing_thread)
{
    struct result result = run_pes(2, finalize_on_another_thread, NULL);
    assert_status(result, 0);
    assert_contains(result.err, "warning[thread-misuse]");
    setenv("SHMEMU_CHECK", "1", 1);
    result = run_pes(2, finalize_on_another_thread, NULL);
    unsetenv("SHMEMU_CHECK");
    assert_finding(result, "thread-misuse", "did not initialize MPI");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(unmatched_messages_and_receives_are_errors),
        CASE(matched_and_cancelled_ones_are_not_under_any_schedule),
        CASE(leaks_are_one_warning_for_each_line),
        CASE(only_a_successful_exit_needs_finalize),
        CASE(finalize_belongs_to_the_initializing_thread),
    };
    return RUN_CASES(cases);
}
