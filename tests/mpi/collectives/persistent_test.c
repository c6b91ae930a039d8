#include "tests/support/ranks.h"

static _Thread_local int value;

PORTABLE_TEST(ranks_start_them_in_any_order, 3)
{
    MPI_Comm comm;
    MPI_Request requests[3];
    int values[3];
    MPI_Comm_dup(WORLD, &comm);
    for (int root = 0; root < 3; root++)
        MPI_Bcast_init(&values[root], 1, MPI_INT, root, comm, MPI_INFO_NULL, &requests[root]);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 10; round++) {
        values[rank] = 10 * round + rank;
        for (int step = 0; round % 2 && step < 3; step++)
            MPI_Start(&requests[(rank + step) % 3]);
        if (round % 2 == 0)
            MPI_Startall(3, requests);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        for (int root = 0; root < 3; root++)
            EXPECT(values[root] == 10 * round + root);
    }
    for (int root = 0; root < 3; root++)
        MPI_Request_free(&requests[root]);
}

PORTABLE_TEST(neighbors_exchange_again_and_again, 3)
{
    MPI_Comm ring;
    MPI_Request requests[5];
    int sent[2], got[5][2], ones[] = {1, 1}, places[] = {0, 1};
    MPI_Aint bytes[] = {0, sizeof(int)};
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Info info = MPI_INFO_NULL;
    MPI_Cart_create(WORLD, 1, &size, ones, false, &ring);
    MPI_Neighbor_allgather_init(sent, 1, MPI_INT, got[0], 1, MPI_INT, ring, info, &requests[0]);
    MPI_Neighbor_allgatherv_init(sent, 1, MPI_INT, got[1], ones, places, MPI_INT, ring, info,
                                 &requests[1]);
    MPI_Neighbor_alltoall_init(sent, 1, MPI_INT, got[2], 1, MPI_INT, ring, info, &requests[2]);
    MPI_Neighbor_alltoallv_init(sent, ones, places, MPI_INT, got[3], ones, places, MPI_INT, ring,
                                info, &requests[3]);
    MPI_Neighbor_alltoallw_init(sent, ones, bytes, types, got[4], ones, bytes, types, ring, info,
                                &requests[4]);
    for (int base = 0; base < 300; base += 100) {
        sent[0] = base + rank;
        sent[1] = sent[0] + 10;
        MPI_Startall(5, requests);
        MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
        for (int form = 0; form < 5; form++)
            EXPECT(got[form][0] == base + (rank + 2) % 3 + (form < 2 ? 0 : 10) &&
                   got[form][1] == base + (rank + 1) % 3);
    }
}

RANKS_TEST(misuse_has_the_standards_classes, 1)
{
    MPI_Request request;
    return_errors();
    EXPECT(MPI_Barrier_init(WORLD, (MPI_Info)WORLD, &request) == MPI_ERR_INFO);
    EXPECT(MPI_Barrier_init(WORLD, MPI_INFO_NULL, NULL) == MPI_ERR_ARG);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    EXPECT(MPI_Start(&request) == MPI_ERR_REQUEST && MPI_Cancel(&request) == MPI_ERR_REQUEST);
    EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && request != MPI_REQUEST_NULL);
    EXPECT(MPI_Request_free(&request) == MPI_SUCCESS);
}

FINDING_TEST(one_that_a_rank_never_starts, 2, "deadlock",
             "for PE 1, which has not reached it (MPI_Barrier_init on MPI_COMM_WORLD)")
{
    MPI_Request request;
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
    if (rank == 0)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

FINDING_TEST(different_roots, 2, "collective-mismatch", "MPI_Bcast_init with root 1")
{
    MPI_Request request;
    MPI_Bcast_init(&value, 1, MPI_INT, rank, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void make_one_around_a_message(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    MPI_Request_free(&request);
}

TEST(making_one_waits_only_under_check)
{
    assert_clean(run_ranks(2, make_one_around_a_message));
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 2, make_one_around_a_message), "deadlock",
                   "MPI_Barrier_init");
}

static void receive_into_an_active_buffer(void)
{
    MPI_Request request;
    MPI_Bcast_init(&value, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Start(&request);
    MPI_Sendrecv(&rank, 1, MPI_INT, rank, 0, &value, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

TEST(each_start_takes_the_buffer_again)
{
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 1, receive_into_an_active_buffer), "race",
                   "MPI_Start");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(ranks_start_them_in_any_order),
        CASE(neighbors_exchange_again_and_again),
        CASE(misuse_has_the_standards_classes),
        CASE(one_that_a_rank_never_starts),
        CASE(different_roots),
        CASE(making_one_waits_only_under_check),
        CASE(each_start_takes_the_buffer_again),
    };
    return RUN_CASES(cases);
}
