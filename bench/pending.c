/* Puts that stay pending, to all PEs in turn. Each is one word with a fence after it, so no two can
 * share a record. Its argument is their number for each PE. */
#include "program.h"

int main(int argc, char **argv)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes(), puts = repetitions(argc, argv, 10000);
    long *words = shmem_calloc((size_t)puts, sizeof *words);
    double start = time_together();
    for (int put = 0; put < puts; put++) {
        shmem_long_p(&words[put], put, (me + put) % npes);
        shmem_fence();
    }
    double elapsed = time_together() - start;
    return conclude("pending", elapsed, 0);
}
