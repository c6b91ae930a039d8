/* Small messages on 2 ranks, for bench/abi.py. Prints "row nanoseconds", the median of its batches.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 15, CALLS = 20000 };

static int me;
static long out, in;

static void trip(void)
{
    MPI_Status status;
    if (me == 0)
        MPI_Send(&out, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&in, 1, MPI_LONG, 1 - me, 0, MPI_COMM_WORLD, &status);
    if (me == 1)
        MPI_Send(&out, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
}

static void exchange(void)
{
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_LONG, 1 - me, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_LONG, 1 - me, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sum(void)
{
    MPI_Allreduce(&out, &in, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    in -= out;
}

static int ascending(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

static void measure(const char *name, void (*run)(void))
{
    double times[BATCHES];
    in = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int call = 0; call < CALLS; call++)
            run();
        times[batch] = 1e9 * (MPI_Wtime() - start) / CALLS;
    }
    if (in != 2 - me)
        MPI_Abort(MPI_COMM_WORLD, 1);
    qsort(times, BATCHES, sizeof *times, ascending);
    if (me == 0)
        printf("%s %.1f\n", name, times[BATCHES / 2]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    out = me + 1;
    measure("trip_8", trip);
    measure("exchange_8", exchange);
    measure("sum_1", sum);
    return MPI_Finalize();
}
