#include "tests/stress/phases.h"

#include <mpi.h>
#include <shmem.h>
#include <stdlib.h>

static void complete_somehow(struct stage *stage, MPI_Request requests[2])
{
    int kind = draw_alone(stage, 3), is_done = 0, index;
    if (kind == 0)
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    while (kind == 1 && !is_done)
        MPI_Testall(2, requests, &is_done, MPI_STATUSES_IGNORE);
    for (int left = 2; kind == 2 && left; left--)
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
}

/* Shifts of every size, on both sides of any limit for eager messages. */
void phase_messages(struct stage *stage)
{
    for (int round = 0; round < 3; round++) {
        int count = 1 + draw(stage, 1 << draw(stage, 16)), shift = draw(stage, stage->npes);
        int to = (stage->me + shift) % stage->npes;
        int from = (stage->me + stage->npes - shift) % stage->npes;
        int *sent = calloc(2 * (size_t)count, sizeof *sent), *received = sent + count;
        sent[0] = sent[count - 1] = stage->me + round;
        dawdle(stage);
        MPI_Request requests[2];
        (draw_alone(stage, 4) ? MPI_Isend : MPI_Issend)(sent, count, MPI_INT, to, 0, MPI_COMM_WORLD,
                                                        &requests[0]);
        MPI_Irecv(received, count, MPI_INT, from, 0, MPI_COMM_WORLD, &requests[1]);
        complete_somehow(stage, requests);
        EXPECT(received[0] == from + round && received[count - 1] == from + round);
        free(sent);
    }
}

/* However a wildcard chooses, one sender's messages keep their order. */
void phase_wildcards(struct stage *stage)
{
    int root = draw(stage, stage->npes), count = 1 + draw(stage, 4), seen[MOST_PES] = {0};
    for (int number = 0; stage->me != root && number < count; number++) {
        dawdle(stage);
        MPI_Send(&number, 1, MPI_INT, root, draw_alone(stage, 3), MPI_COMM_WORLD);
    }
    for (int left = count * (stage->npes - 1); stage->me == root && left; left--) {
        MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
        int number;
        if (draw_alone(stage, 2))
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Recv(&number, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);
        EXPECT(number == seen[status.MPI_SOURCE]++);
    }
}

/* Several collectives are outstanding at once. */
void phase_communicators(struct stage *stage)
{
    int colours = 1 + draw(stage, 3), colour = stage->me % colours, expected = 0;
    for (int pe = colour; pe < stage->npes; pe += colours)
        expected += pe;
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, colour, stage->me, &part);

    int sum, highest, first = stage->me;
    MPI_Request requests[2];
    MPI_Iallreduce(&stage->me, &sum, 1, MPI_INT, MPI_SUM, part, &requests[0]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[1]);
    dawdle(stage);
    MPI_Bcast(&first, 1, MPI_INT, 0, part);
    MPI_Reduce(&stage->me, &highest, 1, MPI_INT, MPI_MAX, 0, MPI_COMM_WORLD);
    complete_somehow(stage, requests);
    EXPECT(sum == expected && first == colour && (stage->me || highest == stage->npes - 1));
    MPI_Comm_free(&part);
}

/* A message tells of a completed put. */
void phase_hybrid(struct stage *stage)
{
    int next = (stage->me + 1) % stage->npes;
    long sent = draw_alone(stage, 1 << 30), told;
    shmem_long_put_nbi(stage->cells, &sent, 1, next);
    shmem_quiet();
    MPI_Sendrecv(&sent, 1, MPI_LONG, next, 0, &told, 1, MPI_LONG, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    EXPECT(stage->cells[0] == told);
}
