#include "tests/stress/phases.h"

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
        (draw_alone(stage, 4) ? MPI_Isend : MPI_Issend)(sent, count, MPI_INT, to, 0, stage->comm,
                                                        &requests[0]);
        MPI_Irecv(received, count, MPI_INT, from, 0, stage->comm, &requests[1]);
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
        MPI_Send(&number, 1, MPI_INT, root, draw_alone(stage, 3), stage->comm);
    }
    for (int left = count * (stage->npes - 1); stage->me == root && left; left--) {
        MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
        int number;
        if (draw_alone(stage, 2))
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, stage->comm, &status);
        MPI_Recv(&number, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, stage->comm, &status);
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
    MPI_Comm_split(stage->comm, colour, stage->me, &part);

    int sum, highest, first = stage->me;
    MPI_Request requests[2];
    MPI_Iallreduce(&stage->me, &sum, 1, MPI_INT, MPI_SUM, part, &requests[0]);
    MPI_Ibarrier(stage->comm, &requests[1]);
    dawdle(stage);
    MPI_Bcast(&first, 1, MPI_INT, 0, part);
    MPI_Reduce(&stage->me, &highest, 1, MPI_INT, MPI_MAX, 0, stage->comm);
    complete_somehow(stage, requests);
    EXPECT(sum == expected && first == colour && (stage->me || highest == stage->npes - 1));
    MPI_Comm_free(&part);
}

/* Senders may get many rounds ahead of a member that dawdles. */
void phase_early_leavers(struct stage *stage)
{
    int root = draw(stage, stage->npes), kind = draw(stage, 3), npes = stage->npes;
    for (int round = 0, rounds = 1 + draw(stage, 12); round < rounds; round++) {
        int value = stage->me + round, sum;
        dawdle(stage);
        if (kind == 0 || (kind == 1 && round % 2)) {
            MPI_Bcast(&value, 1, MPI_INT, root, stage->comm);
            EXPECT(value == root + round);
        } else {
            MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, root, stage->comm);
            EXPECT(stage->me != root || sum == npes * (npes - 1) / 2 + npes * round);
        }
    }
}

static void add(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int index = 0; index < *count; index++)
        ((int *)into)[index] += ((int *)from)[index];
}

/* Mostly large enough that the members share the work. */
void phase_large_collectives(struct stage *stage)
{
    int npes = stage->npes, block = 1 + draw(stage, 8192 / npes), count = block * npes;
    int *own = malloc(3 * (size_t)count * sizeof *own), *sums = own + count, *got = sums + count;
    for (int index = 0; index < count; index++)
        own[index] = stage->me + index;
    MPI_Op op;
    MPI_Request requests[2];
    MPI_Op_create(add, true, &op);
    MPI_Iallreduce(own, sums, count, MPI_INT, draw(stage, 2) ? op : MPI_SUM, stage->comm,
                   &requests[0]);
    dawdle(stage);
    MPI_Ialltoall(own, block, MPI_INT, got, block, MPI_INT, stage->comm, &requests[1]);
    complete_somehow(stage, requests);
    for (int index = 0; index < count; index++) {
        EXPECT(sums[index] == npes * (npes - 1) / 2 + npes * index);
        EXPECT(got[index] == index / block + stage->me * block + index % block);
    }
    MPI_Op_free(&op);
    free(own);
}

static MPI_Group group_of_one(const struct stage *stage, int rank)
{
    MPI_Group all, one;
    MPI_Comm_group(stage->comm, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

/* Shifts through a window, under fences or under post and start. */
void phase_window_epochs(struct stage *stage)
{
    int cell = 0, shift = draw(stage, stage->npes), to = (stage->me + shift) % stage->npes;
    int from = (stage->me + stage->npes - shift) % stage->npes;
    MPI_Group origin = group_of_one(stage, from), target = group_of_one(stage, to);
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, stage->comm, &window);
    for (int round = 1; round <= 3; round++) {
        int value = stage->me + round;
        dawdle(stage);
        if (draw(stage, 2)) {
            MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
            MPI_Put(&value, 1, MPI_INT, to, 0, 1, MPI_INT, window);
            MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
        } else {
            MPI_Win_post(origin, 0, window);
            MPI_Win_start(target, 0, window);
            MPI_Put(&value, 1, MPI_INT, to, 0, 1, MPI_INT, window);
            MPI_Win_complete(window);
            MPI_Win_wait(window);
        }
        EXPECT(cell == from + round);
    }
    MPI_Win_free(&window);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

/* One counter is raised both atomically, under shared locks, and in two steps under exclusive ones.
 */
void phase_window_locks(struct stage *stage)
{
    int counter = 0, one = 1, home = draw(stage, stage->npes), rounds = 1 + draw(stage, 4);
    MPI_Win window;
    MPI_Win_create(&counter, sizeof counter, 1, MPI_INFO_NULL, stage->comm, &window);
    for (int round = 0, seen; round < rounds; round++)
        if (draw_alone(stage, 2)) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, home, 0, window);
            MPI_Get(&seen, 1, MPI_INT, home, 0, 1, MPI_INT, window);
            MPI_Win_flush(home, window);
            dawdle(stage);
            seen++;
            MPI_Put(&seen, 1, MPI_INT, home, 0, 1, MPI_INT, window);
            MPI_Win_unlock(home, window);
        } else {
            MPI_Win_lock_all(0, window);
            dawdle(stage);
            MPI_Fetch_and_op(&one, &seen, MPI_INT, home, 0, MPI_SUM, window);
            MPI_Win_unlock_all(window);
        }
    MPI_Win_free(&window);
    EXPECT(counter == (stage->me == home ? rounds * stage->npes : 0));
}

static int sum_of_range(int first, int end)
{
    return (first + end - 1) * (end - first) / 2;
}

/* The PEs below a border meet the others: by collectives, by messages, and in a merger. */
void phase_intercommunicators(struct stage *stage)
{
    if (stage->npes == 1)
        return;
    int border = 1 + draw(stage, stage->npes - 1), is_high = stage->me >= border;
    int first = is_high ? border : 0, size = is_high ? stage->npes - border : border;
    int far_first = is_high ? 0 : border, far_size = stage->npes - size, rank = stage->me - first;
    MPI_Comm side, inter, merged;
    MPI_Comm_split(stage->comm, is_high, 0, &side);
    dawdle(stage);
    MPI_Intercomm_create(side, 0, stage->comm, far_first, 1, &inter);

    int sum, far[MOST_PES], root = draw(stage, border), told = stage->me;
    MPI_Request requests[2];
    MPI_Iallreduce(&stage->me, &sum, 1, MPI_INT, MPI_SUM, inter, &requests[0]);
    MPI_Iallgather(&stage->me, 1, MPI_INT, far, 1, MPI_INT, inter, &requests[1]);
    dawdle(stage);
    MPI_Bcast(&told, 1, MPI_INT, is_high ? root : rank == root ? MPI_ROOT : MPI_PROC_NULL, inter);
    complete_somehow(stage, requests);
    EXPECT(sum == sum_of_range(far_first, far_first + far_size));
    EXPECT(far[far_size - 1] == far_first + far_size - 1 && told == (is_high ? root : stage->me));

    MPI_Isend(&stage->me, 1, MPI_INT, rank % far_size, 0, inter, &requests[0]);
    for (int sender = rank; sender < far_size; sender += size) {
        MPI_Status status;
        MPI_Recv(&told, 1, MPI_INT, MPI_ANY_SOURCE, 0, inter, &status);
        EXPECT(told == far_first + status.MPI_SOURCE && status.MPI_SOURCE % size == rank);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    MPI_Intercomm_merge(inter, !is_high, &merged);
    MPI_Comm_rank(merged, &rank);
    EXPECT(rank == (stage->me + stage->npes - border) % stage->npes);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

/* A message tells of a completed put. */
void phase_hybrid(struct stage *stage)
{
    int next = (stage->me + 1) % stage->npes;
    long sent = draw_alone(stage, 1 << 30), told;
    shmem_long_put_nbi(stage->cells, &sent, 1, next);
    shmem_quiet();
    MPI_Sendrecv(&sent, 1, MPI_LONG, next, 0, &told, 1, MPI_LONG, MPI_ANY_SOURCE, 0, stage->comm,
                 MPI_STATUS_IGNORE);
    EXPECT(stage->cells[0] == told);
}
