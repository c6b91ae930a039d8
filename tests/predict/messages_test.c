/* Messages and collectives whose time follows by hand. */
#include "tests/predict/timed.h"

static void send_to(int peer, int bytes)
{
    MPI_Send(memory, bytes, MPI_BYTE, peer, 0, WORLD);
}

static int receive_from(int peer)
{
    MPI_Status status;
    MPI_Recv(memory, MEMORY, MPI_BYTE, peer, 0, WORLD, &status);
    return status.MPI_SOURCE;
}

TIMED_TEST(an_eager_send_does_not_wait, 4)
{
    if (rank == 0) {
        send_to(FAR, EAGER);
        EXPECT_ELAPSED(SENDING);
        send_to(FAR, 1);
    } else if (rank == FAR) {
        receive_from(0);
        EXPECT_ELAPSED(LATENCY + EAGER);
        work(10000);
        receive_from(0);
        EXPECT_ELAPSED(LATENCY + EAGER + 10000 + RECEIVING);
    }
}

TIMED_TEST(a_large_send_waits_for_its_receive, 4)
{
    enum { BYTES = EAGER + 1, LATE = 50000 };
    for (long late = 0; late <= LATE; late += LATE) {
        start_together();
        work(rank == FAR ? late : 0);
        if (rank == 0)
            send_to(FAR, BYTES);
        else if (rank == FAR)
            receive_from(0);
        if (rank % 2 == 0)
            EXPECT_ELAPSED((late ? late : LATENCY) + 2L * LATENCY + BYTES);
    }
}

TIMED_TEST(a_synchronous_send_is_a_round_trip, 4)
{
    if (rank == 0)
        MPI_Ssend(memory, 8, MPI_BYTE, FAR, 0, WORLD);
    else if (rank == FAR)
        receive_from(0);
    if (rank % 2 == 0)
        EXPECT_ELAPSED((rank ? 1 : 2) * LATENCY + 8);
}

enum { LARGE = 100000, WORK = 200000 };

static void work_during_message(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Isend(memory, LARGE, MPI_BYTE, FAR, 0, WORLD, &request);
    else
        MPI_Irecv(memory, LARGE, MPI_BYTE, rank == FAR ? 0 : MPI_PROC_NULL, 0, WORLD, &request);
    work(WORK);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TIMED_TEST(work_hides_a_message, 4)
{
    work_during_message();
    if (rank == FAR)
        EXPECT_ELAPSED(WORK + RECEIVING);
}

TIMED_TEST_WITH(without_overlap_it_moves_only_during_the_wait, 4, "overlap = no")
{
    work_during_message();
    if (rank == FAR)
        EXPECT_ELAPSED(WORK + 2 * LATENCY + LARGE);
}

TIMED_TEST(a_wildcard_takes_messages_in_the_order_of_arrival, 6)
{
    /* PE 1 sends after PE 4, but it is near. */
    static const long sends_at[] = {0, 1000, 900, 600, 0, 300};
    static const int order[] = {1, 4, 5, 3, 2};
    for (long late = 0; late <= 50000; late += 50000) {
        start_together();
        work(rank ? sends_at[rank] : late);
        if (rank)
            send_to(0, 8);
        for (size_t index = 0; !rank && index < COUNT_OF(order); index++)
            EXPECT(receive_from(MPI_ANY_SOURCE) == order[index]);
    }
}

TIMED_TEST(a_receiver_takes_one_message_at_a_time, 12)
{
    enum { SENDERS = 10 };
    MPI_Request requests[SENDERS];
    if (rank >= FAR)
        send_to(0, 0);
    if (rank != 0)
        return;
    for (int index = 0; index < SENDERS; index++)
        MPI_Irecv(NULL, 0, MPI_BYTE, FAR + index, 0, WORLD, &requests[index]);
    MPI_Waitall(SENDERS, requests, MPI_STATUSES_IGNORE);
    EXPECT_ELAPSED(LATENCY + (SENDERS - 1) * RECEIVING);
}

TIMED_TEST(tests_and_probes_answer_for_their_own_time, 4)
{
    if (rank == FAR) {
        send_to(0, 0);
        send_to(NEAR, 0);
    }
    if (rank >= FAR)
        return;
    MPI_Request request = MPI_REQUEST_NULL;
    int is_there;
    if (rank == 0)
        MPI_Irecv(NULL, 0, MPI_BYTE, FAR, 0, WORLD, &request);
    for (int is_late = 0; is_late <= 1; is_late++) {
        work(LATENCY + rank * SENDING + (is_late ? 0 : -2 * TEST_TIME) - elapsed());
        if (rank == 0)
            MPI_Test(&request, &is_there, MPI_STATUS_IGNORE);
        else
            MPI_Iprobe(FAR, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
        EXPECT(is_there == is_late);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == NEAR)
        receive_from(FAR);
}

TIMED_TEST(waiting_for_any_gives_the_earliest, 6)
{
    MPI_Request requests[2];
    int index;
    work(rank == FAR ? 5000 : 0);
    if (rank == FAR || rank == 4)
        send_to(0, 0);
    if (rank != 0)
        return;
    MPI_Irecv(NULL, 0, MPI_BYTE, FAR, 0, WORLD, &requests[0]);
    MPI_Irecv(NULL, 0, MPI_BYTE, 4, 0, WORLD, &requests[1]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    EXPECT(index == 1);
    EXPECT_ELAPSED(LATENCY);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* One PE of each node, which all begin together. */
static MPI_Comm leaders(void)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank % 2 ? MPI_UNDEFINED : 0, rank, &comm);
    start_together();
    return comm;
}

TIMED_TEST(a_small_allreduce_doubles_within_nodes_and_then_between, 16)
{
    MPI_Allreduce(MPI_IN_PLACE, memory, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    /* Both PEs of a node send at once, and each operand takes 8 to combine. */
    EXPECT_ELAPSED(NEAR_LATENCY + 2 + 8 + 3 * (LATENCY + 2 * 8 + 8));
    start_together();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, words, words, 1);
    EXPECT_ELAPSED(NEAR_LATENCY + 2 + 8 + 3 * (LATENCY + 2 * 8 + 8));
}

TIMED_TEST(a_large_allreduce_halves_and_doubles, 8)
{
    enum { BYTES = 80000 };
    MPI_Comm comm = leaders();
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Allreduce(MPI_IN_PLACE, memory, BYTES / 8, MPI_DOUBLE, MPI_SUM, comm);
    /* Three quarters are sent, combined and sent again, in four rendezvous. */
    EXPECT_ELAPSED(4 * 3 * LATENCY + 3 * (BYTES * 3 / 4));
    MPI_Comm_free(&comm);
}

TIMED_TEST(a_barrier_waits_for_the_last, 10)
{
    MPI_Comm comm = leaders();
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Barrier(comm);
    EXPECT_ELAPSED(3L * LATENCY);
    work(rank == 4 ? 70000 : 0);
    MPI_Barrier(comm);
    EXPECT(elapsed() > 3 * LATENCY + 70000 && elapsed() <= 6 * LATENCY + 70000);
    MPI_Comm_free(&comm);
}

TIMED_TEST(a_broadcast_goes_down_a_tree_and_waits_for_no_leaf, 8)
{
    enum { BYTES = 8000, HOP = 3 * LATENCY + BYTES, LATE = 900000 };
    MPI_Comm comm = leaders();
    if (comm == MPI_COMM_NULL)
        return;
    work(rank == 6 ? LATE : 0);
    MPI_Bcast(memory, BYTES, MPI_BYTE, 0, comm);
    EXPECT_ELAPSED(rank < 4 ? 2 * HOP : LATE + HOP - LATENCY);
    MPI_Comm_free(&comm);
}

TIMED_TEST(gathers_and_exchanges_move_what_their_algorithms_do, 8)
{
    enum { EACH = 400 };
    MPI_Comm comm = leaders();
    if (comm != MPI_COMM_NULL) {
        MPI_Allgather(memory, EACH, MPI_BYTE, memory + EACH, EACH, MPI_BYTE, comm);
        EXPECT_ELAPSED(2 * LATENCY + 3 * EACH);
        origin = model_now();
        MPI_Alltoall(memory, EACH, MPI_BYTE, memory + MEMORY / 2, EACH, MPI_BYTE, comm);
        EXPECT_ELAPSED(LATENCY + 3 * EACH);
        origin = model_now();
        MPI_Scan(MPI_IN_PLACE, memory, 1, MPI_DOUBLE, MPI_SUM, comm);
        EXPECT_ELAPSED(2L * (LATENCY + 8 + 8));
        origin = model_now();
        MPI_Gather(memory, EACH, MPI_BYTE, memory + EACH, EACH, MPI_BYTE, 0, comm);
        if (rank == 0)
            EXPECT_ELAPSED(2 * LATENCY + 3 * EACH);
        MPI_Comm_free(&comm);
    }
}

TIMED_TEST(neighbors_hear_only_from_each_other, 16)
{
    MPI_Comm comm = leaders(), ring;
    if (comm != MPI_COMM_NULL)
        MPI_Cart_create(comm, 1, (int[]){8}, (int[]){true}, false, &ring);
    start_together();
    if (comm == MPI_COMM_NULL)
        return;
    work(rank == 8 ? 50000 : 0);
    MPI_Neighbor_allgather(memory, 500, MPI_BYTE, memory + 500, 500, MPI_BYTE, ring);
    if (rank == 0)
        EXPECT_ELAPSED(LATENCY + 2 * 500);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&comm);
}

TIMED_TEST(a_nonblocking_collective_ends_at_its_time, 8)
{
    MPI_Comm comm = leaders();
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Request request;
    int is_done;
    MPI_Ibarrier(comm, &request);
    work(LATENCY);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    EXPECT(!is_done);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_ELAPSED(2L * LATENCY);
    MPI_Comm_free(&comm);
}

TIMED_TEST(collectives_in_a_row_do_not_outrun_the_link, 4)
{
    enum { COUNT = 20, BYTES = 3000 };
    MPI_Comm comm = leaders();
    if (comm == MPI_COMM_NULL)
        return;
    for (int index = 0; index < COUNT; index++)
        MPI_Bcast(memory, EAGER, MPI_BYTE, 0, comm);
    if (rank == FAR)
        EXPECT_ELAPSED(LATENCY + COUNT * EAGER);
    work(100000 - elapsed());
    origin = model_now();
    MPI_Request requests[COUNT];
    for (size_t index = 0; index < COUNT; index++)
        MPI_Ibcast(memory + index * BYTES, BYTES, MPI_BYTE, 0, comm, &requests[index]);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    EXPECT(elapsed() >= LATENCY + COUNT * BYTES && elapsed() <= 3 * LATENCY + COUNT * BYTES);
    MPI_Comm_free(&comm);
}

static void share_work(void)
{
    work(640000000 / size);
    MPI_Barrier(WORLD);
    EXPECT(elapsed() >= 10000000 && elapsed() <= 10000000 + 6 * LATENCY);
}

TEST(shared_work_takes_its_share)
{
    struct result result = run_on("tests/predict/round.machine", 64, share_work);
    assert_status(result, 0);
    assert_contains(result.err, "on round.machine, with 64 PEs on 32 nodes: 100% computing");
}

static void send_head_to_head(void)
{
    send_to(rank ^ FAR, EAGER + 1);
    receive_from(rank ^ FAR);
}

TEST(sends_beyond_the_eager_limit_can_deadlock)
{
    assert_finding(run_on("tests/predict/round.machine", 4, send_head_to_head), "deadlock",
                   "a send of more than 1000 bytes is not buffered");
}

static void overflow_receive(void)
{
    if (rank == 0)
        send_to(FAR, 100);
    else if (rank == FAR)
        MPI_Recv(memory, 10, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

TEST(a_finding_ends_the_job)
{
    struct result result = run_on("tests/predict/round.machine", 4, overflow_receive);
    assert_status(result, 70);
    assert_contains(result.err, "is truncated");
    assert_lacks(result.err, "% computing");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(an_eager_send_does_not_wait),
        CASE(a_large_send_waits_for_its_receive),
        CASE(a_synchronous_send_is_a_round_trip),
        CASE(work_hides_a_message),
        CASE(without_overlap_it_moves_only_during_the_wait),
        CASE(a_wildcard_takes_messages_in_the_order_of_arrival),
        CASE(a_receiver_takes_one_message_at_a_time),
        CASE(tests_and_probes_answer_for_their_own_time),
        CASE(waiting_for_any_gives_the_earliest),
        CASE(a_small_allreduce_doubles_within_nodes_and_then_between),
        CASE(a_large_allreduce_halves_and_doubles),
        CASE(a_barrier_waits_for_the_last),
        CASE(a_broadcast_goes_down_a_tree_and_waits_for_no_leaf),
        CASE(gathers_and_exchanges_move_what_their_algorithms_do),
        CASE(neighbors_hear_only_from_each_other),
        CASE(a_nonblocking_collective_ends_at_its_time),
        CASE(collectives_in_a_row_do_not_outrun_the_link),
        CASE(shared_work_takes_its_share),
        CASE(sends_beyond_the_eager_limit_can_deadlock),
        CASE(a_finding_ends_the_job),
    };
    return RUN_CASES(cases);
}
