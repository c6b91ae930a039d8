#include "tests/stress/programs/library.h"

static int constructions;
static long total, *volatile through_pointer = &total;
static _Thread_local long own_total;

__attribute__((constructor)) static void construct(void)
{
    constructions++;
}

long library_add(long amount, MPI_Comm comm)
{
    long sum;
    *through_pointer += amount;
    own_total += amount;
    MPI_Allreduce(&total, &sum, 1, MPI_LONG, MPI_SUM, comm);
    return constructions == 1 && own_total == total ? sum : -1;
}
