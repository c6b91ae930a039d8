/* Pending messages, requests and collectives. */
#include "workloads.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

enum { BATON_TAG = 1 << 29 };

/* Orders the two ranks without a collective. */
static void pass_baton(int from)
{
    if (me == from)
        MPI_Send(NULL, 0, MPI_INT, !me, BATON_TAG, WORLD);
    else
        MPI_Recv(NULL, 0, MPI_INT, from, BATON_TAG, WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 starts all of them before rank 1 starts any. */
static void collectives(int n)
{
    int *values = ARRAY(int, n), *sums = ARRAY(int, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    if (me)
        pass_baton(0);
    for (int i = 0; i < n; i++)
        MPI_Iallreduce(&values[i], &sums[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
    if (!me)
        pass_baton(0);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

/* Rank 0 posts the receives, and rank 1 then sends. Returns how many requests the caller has. */
static int post_then_send(int n, MPI_Request *requests)
{
    int *values = ARRAY(int, n);
    for (int i = 0; !me && i < n; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
    pass_baton(0);
    for (int i = 0; me && i < n; i++)
        MPI_Ssend(&i, 1, MPI_INT, 0, i, WORLD);
    return me ? 0 : n;
}

static void waitall(int n)
{
    MPI_Request *requests = ARRAY(MPI_Request, n);
    MPI_Waitall(post_then_send(n, requests), requests, MPI_STATUSES_IGNORE);
}

static void testall(int n)
{
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int count = post_then_send(n, requests), is_done = 0; !is_done;)
        MPI_Testall(count, requests, &is_done, MPI_STATUSES_IGNORE);
}

/* A call that finds nothing must read its whole array, so here the messages have all come. */
static void waitany(int n)
{
    MPI_Request *requests = ARRAY(MPI_Request, n);
    int count = post_then_send(n, requests);
    pass_baton(1);
    for (int i = 0; i < count; i++)
        MPI_Waitany(count, requests, &(int){0}, MPI_STATUS_IGNORE);
}

static void testsome(int n)
{
    MPI_Request *requests = ARRAY(MPI_Request, n);
    int count = post_then_send(n, requests), *indices = ARRAY(int, n);
    pass_baton(1);
    for (int finished = 0; finished != MPI_UNDEFINED;)
        MPI_Testsome(count, requests, &finished, indices, MPI_STATUSES_IGNORE);
}

static void persistent(int n)
{
    int *values = ARRAY(int, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int i = 0; i < n; i++)
        if (me)
            MPI_Send_init(&values[i], 1, MPI_INT, 0, 0, WORLD, &requests[i]);
        else
            MPI_Recv_init(&values[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(n, requests);
        MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < n; i++)
        MPI_Request_free(&requests[i]);
}

/* Rank 0 probes for the messages and receives them, the last first. */
static void unexpected(int n)
{
    MPI_Request request;
    for (int i = 0; me && i < n; i++) {
        MPI_Isend(&me, 1, MPI_INT, 0, i, WORLD, &request);
        MPI_Request_free(&request);
    }
    pass_baton(1);
    for (int i = n - 1; !me && i >= 0; i--) {
        MPI_Probe(MPI_ANY_SOURCE, i, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&(int){0}, 1, MPI_INT, 1, i, WORLD, MPI_STATUS_IGNORE);
    }
}

/* The last first. */
static void cancelled(int n)
{
    int *values = ARRAY(int, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int i = 0; i < n; i++)
        if (me)
            MPI_Issend(&values[i], 1, MPI_INT, 0, 0, WORLD, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, 1, 1, WORLD, &requests[i]);
    for (int i = n - 1; i >= 0; i--)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

/* The buffer is filled, and from then on each receive makes room for one more send. */
static void buffered_sends(int n)
{
    int room = n * ((int)sizeof n + MPI_BSEND_OVERHEAD);
    MPI_Buffer_attach(ARRAY(char, room), room);
    for (int i = 0; i < 2 * n; i++) {
        if (i >= n)
            MPI_Recv(&(int){0}, 1, MPI_INT, me, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Bsend(&i, 1, MPI_INT, me, 0, WORLD);
    }
    for (int i = 0; i < n; i++)
        MPI_Recv(&(int){0}, 1, MPI_INT, me, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){0}, &room);
}

static void master(int n)
{
    for (int i = 0; me && i < n; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, WORLD);
    for (int i = 0; !me && i < n * (pes - 1); i++)
        MPI_Recv(&(int){0}, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void matched_probes(int n)
{
    MPI_Message *messages = ARRAY(MPI_Message, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Isend(&me, 1, MPI_INT, !me, 0, WORLD, &requests[i]);
    for (int i = 0; i < n; i++)
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &messages[i], MPI_STATUS_IGNORE);
    for (int i = n - 1; i >= 0; i--)
        MPI_Mrecv(&(int){0}, 1, MPI_INT, &messages[i], MPI_STATUS_IGNORE);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

/* They are awaited last first, and a blocking one passes them all. */
static void passed_collectives(int n)
{
    int *values = ARRAY(int, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int i = 0; i < n; i++) {
        MPI_Ibcast(&values[i], 1, MPI_INT, i % 2, WORLD, &requests[i]);
        MPI_Barrier(WORLD);
    }
    for (int i = n - 1; i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

/* All of them read one variable. */
static void shared_operand(int n)
{
    int *sums = ARRAY(int, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Iallreduce(&me, &sums[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

const struct workload mpi_request_workloads[] = {
    {"collectives", collectives, .usual_size = 3000},
    {"waitall", waitall, .usual_size = 3000},
    {"testall", testall, .usual_size = 3000},
    {"waitany", waitany, .usual_size = 3000},
    {"testsome", testsome, .usual_size = 3000},
    {"persistent", persistent, .usual_size = 3000},
    {"unexpected", unexpected, .usual_size = 3000},
    {"cancelled", cancelled, .usual_size = 3000},
    {"buffered_sends", buffered_sends, .usual_size = 3000},
    {"master", master, .usual_size = 3000},
    {"master_pes", master, .usual_size = 200, .grows_pes = true},
    {"matched_probes", matched_probes, .usual_size = 3000},
    {"passed_collectives", passed_collectives, .usual_size = 3000},
    {"shared_operand", shared_operand, .usual_size = 3000},
    {0},
};
