#include "core/job/job.h"
#include "tests/support/ranks.h"

#include <sched.h>

enum { UNTOUCHED = 12345 };

static int elements_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Count large;
    MPI_Get_elements(status, type, &count);
    MPI_Get_elements_x(status, type, &large);
    EXPECT(large == count);
    return count;
}

static bool was_cancelled(const MPI_Status *status)
{
    int flag;
    MPI_Test_cancelled(status, &flag);
    return flag;
}

static bool is_empty(const MPI_Status *status)
{
    return status->MPI_SOURCE == MPI_ANY_SOURCE && status->MPI_TAG == MPI_ANY_TAG &&
           status->MPI_ERROR == MPI_SUCCESS && !count_in(status, MPI_INT) && !was_cancelled(status);
}

PORTABLE_TEST(counts_depend_on_the_type_asked_about, 2)
{
    int values[8] = {0};
    MPI_Status status = {.MPI_ERROR = UNTOUCHED};
    MPI_Datatype three, none;
    MPI_Type_vector(3, 1, 2, MPI_INT, &three);
    MPI_Type_contiguous(0, MPI_INT, &none);
    if (rank == 1) {
        MPI_Send(values, 7, MPI_INT, 0, 42, WORLD);
        return;
    }
    MPI_Recv(values, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    EXPECT(status.MPI_SOURCE == 1 && status.MPI_TAG == 42 && status.MPI_ERROR == UNTOUCHED);
    EXPECT(count_in(&status, MPI_INT) == 7 && count_in(&status, MPI_BYTE) == 28);
    EXPECT(count_in(&status, three) == MPI_UNDEFINED && elements_in(&status, three) == 7);
    EXPECT(elements_in(&status, MPI_2INT) == 7 &&
           elements_in(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    MPI_Status_set_elements(&status, MPI_INT, 0);
    EXPECT(count_in(&status, none) == 0);
}

PORTABLE_TEST(setters_are_read_back, 1)
{
    MPI_Status status, copy;
    MPI_Fint numbers[MPI_F_STATUS_SIZE];
    MPI_Count large;
    int tag;
    MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 5);
    EXPECT(count_in(&status, MPI_BYTE) == 32 && elements_in(&status, MPI_DOUBLE_INT) == 5);
    MPI_Status_set_elements_x(&status, MPI_CHAR, INT64_C(1) << 40);
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_tag(&status, 9);
    MPI_Status_c2f(&status, numbers);
    MPI_Status_f2c(numbers, &copy);
    MPI_Get_elements_x(&copy, MPI_CHAR, &large);
    MPI_Status_get_tag(&copy, &tag);
    EXPECT(large == INT64_C(1) << 40 && count_in(&copy, MPI_CHAR) == MPI_UNDEFINED);
    EXPECT(was_cancelled(&copy) && tag == 9);
}

PORTABLE_TEST(null_and_inactive_requests_give_empty_statuses, 1)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status statuses[2] = {{.MPI_ERROR = UNTOUCHED}, {.MPI_ERROR = UNTOUCHED}};
    int index, flag, indices[2];
    MPI_Recv_init(&index, 1, MPI_INT, 0, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    EXPECT(is_empty(&statuses[0]) && is_empty(&statuses[1]) && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitany(2, requests, &index, statuses);
    EXPECT(index == MPI_UNDEFINED && is_empty(statuses));
    MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
    EXPECT(index == MPI_UNDEFINED && flag);
    MPI_Waitsome(2, requests, &index, indices, MPI_STATUSES_IGNORE);
    EXPECT(index == MPI_UNDEFINED);
    MPI_Request_free(&requests[1]);
}

PORTABLE_TEST(a_missing_neighbour_gives_its_own_status, 1)
{
    MPI_Status statuses[3];
    MPI_Message message;
    int value = 3;
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 5, WORLD, &statuses[0]);
    MPI_Mprobe(MPI_PROC_NULL, 5, WORLD, &message, &statuses[1]);
    EXPECT(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &statuses[2]);
    for (MPI_Status *status = statuses; status < statuses + 3; status++)
        EXPECT(status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG &&
               count_in(status, MPI_INT) == 0);
    EXPECT(value == 3 && message == MPI_MESSAGE_NULL);
}

PORTABLE_TEST(any_and_some_tell_which_completed, 1)
{
    int values[4], index, flag, count, indices[4];
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int tag = 0; tag < 4; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, WORLD, &requests[tag]);
    MPI_Testany(4, requests, &index, &flag, statuses);
    EXPECT(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(4, requests, &count, indices, statuses);
    EXPECT(count == 0);
    MPI_Ssend(&rank, 1, MPI_INT, 0, 2, WORLD);
    MPI_Request_get_status(requests[2], &flag, statuses);
    EXPECT(flag && statuses->MPI_TAG == 2);
    MPI_Testall(4, requests, &flag, statuses);
    EXPECT(!flag && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &index, statuses);
    EXPECT(index == 2 && requests[2] == MPI_REQUEST_NULL);
    MPI_Ssend(&rank, 1, MPI_INT, 0, 3, WORLD);
    MPI_Ssend(&rank, 1, MPI_INT, 0, 0, WORLD);
    MPI_Waitsome(4, requests, &count, indices, statuses);
    EXPECT(count == 2 && indices[0] == 0 && indices[1] == 3 && statuses[1].MPI_TAG == 3);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], statuses);
    EXPECT(was_cancelled(statuses));
}

/* A sleeper that no bell wakes notices only after a nap, which is milliseconds for each step. */
RANKS_TEST(a_collective_wakes_one_who_also_awaits_a_message, 2)
{
    struct bell *bell = &job.pes[0].bell;
    MPI_Request requests[2];
    int index;
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Ibarrier(WORLD, &requests[1]);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        EXPECT(index == 1);
        MPI_Cancel(&requests[0]);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        while (!bell->has_sleepers)
            sched_yield();
        uint32_t rings = bell->rings;
        MPI_Ibarrier(WORLD, &requests[0]);
        EXPECT(bell->rings != rings);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

PORTABLE_TEST(a_send_can_be_cancelled_until_it_is_matched, 1)
{
    static const int counts[] = {1, 1000, 10000};
    static int values[10000];
    for (size_t index = 0; index < COUNT_OF(counts); index++) {
        MPI_Request kept, withdrawn;
        MPI_Status status;
        int is_there;
        MPI_Isend(&rank, 1, MPI_INT, 0, 0, WORLD, &kept);
        MPI_Isend(values, counts[index], MPI_INT, 0, 0, WORLD, &withdrawn);
        MPI_Cancel(&withdrawn);
        MPI_Wait(&withdrawn, &status);
        EXPECT(was_cancelled(&status));
        MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, &status);
        MPI_Cancel(&kept);
        MPI_Wait(&kept, &status);
        MPI_Iprobe(0, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
        EXPECT(!was_cancelled(&status) && !is_there);
    }
}

PORTABLE_TEST(truncation_fills_the_buffer_and_no_more, 2)
{
    int values[4] = {1, 2, 3, 4}, got[4] = {0};
    MPI_Request requests[3];
    MPI_Status statuses[3];
    return_errors();
    if (rank == 1) {
        for (int tag = 0; tag < 4; tag++)
            MPI_Send(values, tag % 2 ? 1 : 4, MPI_INT, 0, tag, WORLD);
        return;
    }
    EXPECT(MPI_Recv(got, 2, MPI_INT, 1, 0, WORLD, statuses) == MPI_ERR_TRUNCATE);
    EXPECT(got[1] == 2 && got[2] == 0 && statuses->MPI_SOURCE == 1);
    for (int index = 0; index < 3; index++) {
        MPI_Irecv(&got[index], 1, MPI_INT, 1, index + 1, WORLD, &requests[index]);
        statuses[index].MPI_ERROR = UNTOUCHED;
    }
    EXPECT(MPI_Waitall(3, requests, statuses) == MPI_ERR_IN_STATUS);
    EXPECT(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE &&
           statuses[2].MPI_ERROR == MPI_SUCCESS);
}

static int query(void *calls, MPI_Status *status)
{
    *(int *)calls += 1;
    status->MPI_TAG = 8;
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static int cancel(void *calls, int is_complete)
{
    *(int *)calls += is_complete ? 1000 : 100;
    return MPI_SUCCESS;
}

PORTABLE_TEST(a_generalized_request_fills_its_own_status, 1)
{
    int calls = 0, flag;
    MPI_Request request, copy;
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Test(&request, &flag, &status);
    MPI_Cancel(&request);
    EXPECT(!flag && calls == 100);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    EXPECT(calls == 111 && status.MPI_TAG == 8 && count_in(&status, MPI_INT) == 3);

    MPI_Grequest_start(query, release, cancel, &calls, &request);
    copy = request;
    MPI_Request_free(&request);
    EXPECT(calls == 111);
    MPI_Grequest_complete(copy);
    EXPECT(calls == 121);
}

PORTABLE_TEST(any_serves_every_request_though_the_first_is_always_ready, 1)
{
    MPI_Request requests[5];
    int served[5] = {0}, index, flag;
    for (index = 0; index < 5; index++)
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[index]);
    for (int turn = 0; turn < 1000; turn++) {
        if (turn % 2)
            MPI_Waitany(5, requests, &index, MPI_STATUS_IGNORE);
        else
            MPI_Testany(5, requests, &index, &flag, MPI_STATUS_IGNORE);
        served[index]++;
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[index]);
    }
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    for (index = 0; index < 5; index++)
        EXPECT(served[index] > 100);
}

/* Tests several arrays in turn, while their requests complete in any order and are replaced. */
RANKS_TEST(testall_says_yes_just_when_all_are_complete, 1)
{
    enum { ARRAYS = 6, LENGTH = 5 };
    MPI_Request requests[ARRAYS][LENGTH];
    bool is_pending[ARRAYS][LENGTH] = {0};
    uint64_t seed = 1;
    for (int tag = 0; tag < ARRAYS * LENGTH; tag++)
        requests[tag / LENGTH][tag % LENGTH] = MPI_REQUEST_NULL;
    for (int step = 0; step < 20000; step++) {
        int array = random_between(&seed, 0, step / 1000 % ARRAYS), flag, pending = 0;
        int index = random_between(&seed, 0, LENGTH - 1), tag = array * LENGTH + index;
        if (is_pending[array][index]) {
            MPI_Send(NULL, 0, MPI_INT, 0, tag, WORLD);
            is_pending[array][index] = false;
        } else if (!random_below(&seed, 3)) {
            MPI_Wait(&requests[array][index], MPI_STATUS_IGNORE);
            MPI_Irecv(NULL, 0, MPI_INT, 0, tag, WORLD, &requests[array][index]);
            is_pending[array][index] = true;
        }
        MPI_Testall(LENGTH, requests[array], &flag, MPI_STATUSES_IGNORE);
        for (index = 0; index < LENGTH; index++) {
            pending += is_pending[array][index];
            EXPECT(!flag || requests[array][index] == MPI_REQUEST_NULL);
        }
        EXPECT(flag == !pending);
    }
    MPI_Request others[2] = {MPI_REQUEST_NULL, (MPI_Request)&seed};
    MPI_Irecv(NULL, 0, MPI_INT, 0, ARRAYS * LENGTH, WORLD, &others[0]);
    return_errors();
    EXPECT(MPI_Testall(1, others, &(int){0}, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    EXPECT(MPI_Testall(2, others, &(int){0}, MPI_STATUSES_IGNORE) == MPI_ERR_REQUEST);
}

PORTABLE_TEST(each_cancel_finds_its_own_send, 1)
{
    enum { SENDS = 9 };
    uint64_t seed = 1;
    for (int trial = 0; trial < 100; trial++) {
        int values[SENDS], count = 1 + trial % SENDS, flag, received;
        MPI_Request requests[SENDS];
        MPI_Status status;
        for (int index = 0; index < count; index++) {
            values[index] = index;
            MPI_Issend(&values[index], 1, MPI_INT, 0, 0, WORLD, &requests[index]);
        }
        for (int cancel = 0; cancel < count; cancel++) {
            MPI_Request *request = &requests[random_between(&seed, 0, count - 1)];
            if (*request == MPI_REQUEST_NULL)
                continue;
            MPI_Cancel(request);
            MPI_Wait(request, &status);
            MPI_Test_cancelled(&status, &flag);
            EXPECT(flag);
        }
        for (int index = 0; index < count; index++) {
            if (requests[index] == MPI_REQUEST_NULL)
                continue;
            MPI_Recv(&received, 1, MPI_INT, 0, 0, WORLD, &status);
            EXPECT(received == index);
        }
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    }
}

static void free_once_complete(MPI_Request *request)
{
    for (int is_complete = 0; !is_complete;)
        MPI_Request_get_status(*request, &is_complete, MPI_STATUS_IGNORE);
    EXPECT(MPI_Request_free(request) == MPI_SUCCESS && *request == MPI_REQUEST_NULL);
}

PORTABLE_TEST(a_collective_that_was_seen_complete_may_be_freed, 3)
{
    MPI_Request request;
    int sum = 0, most = 0;
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    free_once_complete(&request);
    MPI_Allreduce_init(&rank, &most, 1, MPI_INT, MPI_MAX, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    free_once_complete(&request);
    EXPECT(sum == 3 && most == 2);
}

FINDING_TEST(a_collective_under_way_may_not_be_freed, 2, "bad-argument", "completed, not freed")
{
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    MPI_Request_free(&request);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_collective_that_was_seen_complete_may_be_freed),
        CASE(a_collective_under_way_may_not_be_freed),
        CASE(counts_depend_on_the_type_asked_about),
        CASE(setters_are_read_back),
        CASE(null_and_inactive_requests_give_empty_statuses),
        CASE(a_missing_neighbour_gives_its_own_status),
        CASE(any_and_some_tell_which_completed),
        CASE(a_collective_wakes_one_who_also_awaits_a_message),
        CASE(a_send_can_be_cancelled_until_it_is_matched),
        CASE(truncation_fills_the_buffer_and_no_more),
        CASE(a_generalized_request_fills_its_own_status),
        CASE(any_serves_every_request_though_the_first_is_always_ready),
        CASE(testall_says_yes_just_when_all_are_complete),
        CASE(each_cancel_finds_its_own_send),
    };
    return RUN_CASES(cases);
}
