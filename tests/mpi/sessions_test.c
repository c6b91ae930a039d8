#include "tests/support/ranks.h"

#include <stdlib.h>
#include <string.h>

static _Thread_local MPI_Session session;
static _Thread_local int value, handled;

static MPI_Comm begin(const char *set)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, set, &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    return comm;
}

static void end(MPI_Comm comm)
{
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static int sum_of_ranks(MPI_Comm comm)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static int run_body(void *body)
{
    (*(void (**)(void))body)();
    return 0;
}

/* With no MPI_Init. */
static struct result run_with(const char *variable, int npes, void (*body)(void))
{
    setenv(variable, "1", 1);
    struct result result = run_pes(npes, run_body, &body);
    unsetenv(variable);
    return result;
}

static void assert_sound(int npes, void (*body)(void))
{
    assert_clean(run_pes(npes, run_body, &body));
    assert_clean(run_with("SHMEMU_CHECK", npes, body));
    assert_status(run_with("SHMEMU_CHAOS", npes, body), 0);
}

#define SESSION_TEST(name, npes) TEST_ON_RANKS(name, assert_sound(npes, name##_body))
#define MISTAKE(name, kind, part) \
    TEST_ON_RANKS(name, assert_finding(run_with("SHMEMU_CHECK", 2, name##_body), kind, part))

SESSION_TEST(sessions_follow_each_other, 3)
{
    for (int round = 0; round < 3; round++) {
        MPI_Comm comm = begin(round == 1 ? "mpi://SELF" : "mpi://world");
        EXPECT(sum_of_ranks(comm) == (round == 1 ? 0 : 3));
        end(comm);
    }
    MPI_Initialized(&value);
    EXPECT(!value && session == MPI_SESSION_NULL);
}

SESSION_TEST(a_session_outlasts_mpi_finalize, 2)
{
    MPI_Request request;
    MPI_Comm comm = begin("mpi://WORLD");
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, comm, &request);
    MPI_Init(NULL, NULL);
    MPI_Query_thread(&handled);
    EXPECT(handled == MPI_THREAD_SINGLE && sum_of_ranks(WORLD) == 1);
    MPI_Finalize();
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(value == 1 - rank);
    end(comm);
}

static bool has_value(MPI_Info info, const char *key, const char *expected)
{
    char text[MPI_MAX_INFO_VAL];
    int flag;
    MPI_Info_get_string(info, key, &(int){sizeof text}, text, &flag);
    MPI_Info_free(&info);
    return flag && strcmp(text, expected) == 0;
}

static void note_error(MPI_Session *culprit, int *code, ...)
{
    handled = *culprit == session ? *code : -1;
}

SESSION_TEST(a_session_answers_and_handles_its_errors, 2)
{
    MPI_Info info;
    MPI_Errhandler handler;
    MPI_Group group, fewer;
    char name[7];
    int length = sizeof name;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_create_errhandler(note_error, &handler);
    MPI_Session_init(info, handler, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    EXPECT(has_value(info, "thread_level", "MPI_THREAD_FUNNELED"));
    MPI_Session_get_pset_info(session, "mpi://WORLD", &info);
    EXPECT(has_value(info, "mpi_size", "2"));
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    EXPECT(length == sizeof "mpi://WORLD" && strcmp(name, "mpi://") == 0);
    EXPECT(MPI_Group_from_session_pset(session, "tea", &group) == MPI_ERR_ARG);
    EXPECT(handled == MPI_ERR_ARG);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    EXPECT(MPI_Group_excl(group, 1, &(int){1}, &fewer) == MPI_ERR_RANK && handled == MPI_ERR_RANK);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    MPI_Errhandler_free(&handler);
}

SESSION_TEST(groups_make_an_intercommunicator_that_has_the_sessions_buffer, 5)
{
    MPI_Group all, sides[2];
    MPI_Comm inter;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    MPI_Group_incl(all, 3, (int[]){4, 2, 0}, &sides[0]);
    MPI_Group_difference(all, sides[0], &sides[1]);
    MPI_Intercomm_create_from_groups(sides[rank % 2], 1, sides[1 - rank % 2], 1, "sides",
                                     MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &inter);
    EXPECT(sum_of_ranks(inter) == (rank % 2 ? 6 : 4));
    if (rank == 1 || rank == 4) {
        MPI_Bsend(&rank, 1, MPI_INT, 0, 0, inter);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
        EXPECT(value == 5 - rank);
    }
    MPI_Group_free(&all);
    MPI_Group_free(&sides[0]);
    MPI_Group_free(&sides[1]);
    end(inter);
}

MISTAKE(a_session_has_no_world, "not-initialized", "which a session does not provide")
{
    begin("mpi://SELF");
    MPI_Barrier(WORLD);
}

MISTAKE(a_session_must_be_finalized, "no-finalize", "without calling MPI_Session_finalize")
{
    begin("mpi://WORLD");
}

MISTAKE(calls_end_with_the_last_session, "not-initialized", "after the last MPI_Session_finalize")
{
    end(begin("mpi://SELF"));
    MPI_Type_size(MPI_INT, &value);
}

MISTAKE(a_communicator_ends_with_its_session, "bad-argument", "session has been finalized")
{
    MPI_Comm first = begin("mpi://SELF");
    MPI_Session_finalize(&session);
    MPI_Comm second = begin("mpi://SELF");
    MPI_Comm_free(&first);
    end(second);
}

MISTAKE(a_lost_message_is_found_at_exit, "lost-message", "MPI_Bsend is never received")
{
    MPI_Comm comm = begin("mpi://WORLD");
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(&rank, 1, MPI_INT, 0, 0, comm);
    end(comm);
}

MISTAKE(requests_end_with_their_session, "open-request", "still open at MPI_Session_finalize")
{
    MPI_Request request;
    MPI_Comm comm = begin("mpi://WORLD");
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request);
    end(comm);
}

MISTAKE(a_missing_member_is_a_deadlock, "deadlock", "with the same group and string tag")
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    if (rank == 1)
        begin("mpi://WORLD");
    MPI_Finalize();
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(sessions_follow_each_other),
        CASE(a_session_outlasts_mpi_finalize),
        CASE(a_session_answers_and_handles_its_errors),
        CASE(groups_make_an_intercommunicator_that_has_the_sessions_buffer),
        CASE(a_session_has_no_world),
        CASE(a_session_must_be_finalized),
        CASE(calls_end_with_the_last_session),
        CASE(a_communicator_ends_with_its_session),
        CASE(a_lost_message_is_found_at_exit),
        CASE(requests_end_with_their_session),
        CASE(a_missing_member_is_a_deadlock),
    };
    return RUN_CASES(cases);
}
