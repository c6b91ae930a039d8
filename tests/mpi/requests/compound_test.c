/* Requests that stand for several: swaps and flushes. Also looking at many without ending them. */
#include "tests/support/ranks.h"

enum { LARGE = 5000 };

static _Thread_local int numbers[LARGE], value;

PORTABLE_TEST(swaps_go_round_a_ring, 3)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    numbers[LARGE - 1] = rank;
    MPI_Isendrecv_replace(numbers, LARGE, MPI_INT, next, 1, previous, 1, WORLD, &requests[0]);
    MPI_Isendrecv(&rank, 1, MPI_INT, previous, 2, &value, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD,
                  &requests[1]);
    MPI_Waitall(2, requests, statuses);
    EXPECT(numbers[LARGE - 1] == previous && count_in(statuses, MPI_INT) == LARGE);
    EXPECT(value == next && statuses[1].MPI_SOURCE == next && statuses[1].MPI_TAG == 2);
}

PORTABLE_TEST(a_swap_is_cancelled, 1)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Isendrecv(&rank, 1, MPI_INT, 0, 1, &value, 1, MPI_INT, 0, 2, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &value);
    EXPECT(value);
}

FINDING_TEST(a_swap_says_what_it_waits_for, 2, "deadlock", "differs only in its tag")
{
    MPI_Request request;
    MPI_Isendrecv_replace(&value, 1, MPI_INT, 1 - rank, 1, 1 - rank, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int send_large(MPI_Comm comm)
{
    return MPI_Bsend(numbers, LARGE, MPI_INT, 0, 0, comm);
}

static void receive_large(MPI_Comm comm)
{
    MPI_Recv(numbers, LARGE, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}

PORTABLE_TEST(each_buffer_has_its_own_room_and_flush, 1)
{
    static _Thread_local char room[sizeof numbers + MPI_BSEND_OVERHEAD];
    MPI_Comm own;
    MPI_Request flush;
    void *start;
    return_errors();
    MPI_Comm_dup(WORLD, &own);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 99);
    MPI_Comm_attach_buffer(own, room, sizeof room);
    EXPECT(MPI_Comm_attach_buffer(own, room, sizeof room) == MPI_ERR_BUFFER);
    EXPECT(!send_large(WORLD) && !send_large(WORLD) && !send_large(own));
    EXPECT(send_large(own) == MPI_ERR_BUFFER);
    MPI_Comm_iflush_buffer(own, &flush);
    MPI_Test(&flush, &value, MPI_STATUS_IGNORE);
    EXPECT(!value);
    receive_large(own);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    EXPECT(!send_large(own));
    receive_large(own);
    MPI_Comm_detach_buffer(own, &start, &value);
    EXPECT(start == room && value == sizeof room);
    receive_large(WORLD);
    receive_large(WORLD);
    MPI_Buffer_flush();
    MPI_Buffer_detach(&start, &value);
    EXPECT(start == MPI_BUFFER_AUTOMATIC && value == 0);
    MPI_Comm_free(&own);
}

PORTABLE_TEST(statuses_are_read_and_requests_stay, 1)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    int flag = false, count = 0, indices[3];
    MPI_Irecv(&numbers[1], 1, MPI_INT, 0, 1, WORLD, &requests[1]);
    MPI_Irecv(&numbers[2], 1, MPI_INT, 0, 2, WORLD, &requests[2]);
    MPI_Send(&size, 1, MPI_INT, 0, 2, WORLD);
    while (!flag)
        MPI_Request_get_status_any(3, requests, indices, &flag, statuses);
    EXPECT(indices[0] == 2 && statuses[0].MPI_TAG == 2 && numbers[2] == 1);
    while (!count)
        MPI_Request_get_status_some(3, requests, &count, indices, statuses);
    EXPECT(count == 1 && indices[0] == 2);
    MPI_Request_get_status_all(3, requests, &flag, statuses);
    EXPECT(!flag);
    MPI_Send(&size, 1, MPI_INT, 0, 1, WORLD);
    while (!flag)
        MPI_Request_get_status_all(3, requests, &flag, statuses);
    EXPECT(statuses[0].MPI_TAG == MPI_ANY_TAG && statuses[1].MPI_TAG == 1);
    EXPECT(requests[1] != MPI_REQUEST_NULL && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitall(3, requests, statuses);
    EXPECT(statuses[2].MPI_TAG == 2);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(swaps_go_round_a_ring),
        CASE(a_swap_is_cancelled),
        CASE(a_swap_says_what_it_waits_for),
        CASE(each_buffer_has_its_own_room_and_flush),
        CASE(statuses_are_read_and_requests_stay),
    };
    return RUN_CASES(cases);
}
