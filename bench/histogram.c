/* Random atomic updates to a table that is spread over all PEs. */
#include "program.h"

enum { BINS = 1 << 18, UPDATES_PER_ROUND = 1 << 20 };

int main(int argc, char **argv)
{
    shmem_init();
    uint32_t npes = (uint32_t)shmem_n_pes(), own_bins = (BINS + npes - 1) / npes;
    long updates = (long)repetitions(argc, argv, 4) * UPDATES_PER_ROUND / npes;
    long *bins = shmem_malloc(own_bins * sizeof *bins);
    for (uint32_t bin = 0; bin < own_bins; bin++)
        bins[bin] = 0;
    uint64_t state = (uint64_t)shmem_my_pe();

    double start = time_together();
    for (long update = 0; update < updates; update++) {
        uint32_t bin = next_random(&state) % BINS;
        shmem_long_atomic_add(&bins[bin / npes], 1, (int)(bin % npes));
    }
    double elapsed = time_together() - start;

    long counted = 0;
    for (uint32_t bin = 0; bin < own_bins; bin++)
        counted += bins[bin];
    return conclude("histogram", elapsed, sum_over_pes(counted) != updates * npes);
}
