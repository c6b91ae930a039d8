/* A bucket sort of random keys. Each PE owns a range of keys: the others reserve room in its inbox
 * with an atomic, put their keys there, and it counts them into order. */
#include "program.h"

#include <string.h>

enum { KEYS = 1 << 21, KEY_RANGE = 1 << 16 };

static long inbox_used;

/* A counting sort of keys by (key - lowest) / width. Leaves the end of each group in `ends`. */
static void group_keys(int *grouped, long *ends, int groups, const int *keys, long count,
                       int lowest, int width)
{
    memset(ends, 0, (size_t)groups * sizeof *ends);
    for (long index = 0; index < count; index++)
        ends[(keys[index] - lowest) / width]++;
    for (long group = 0, start = 0; group < groups; group++) {
        long size = ends[group];
        ends[group] = start;
        start += size;
    }
    for (long index = 0; index < count; index++)
        grouped[ends[(keys[index] - lowest) / width]++] = keys[index];
}

static void send_buckets(int *inbox, const int *grouped, const long *ends)
{
    int npes = shmem_n_pes();
    for (int turn = 0; turn < npes; turn++) {
        int pe = (shmem_my_pe() + turn) % npes;
        long start = pe ? ends[pe - 1] : 0, count = ends[pe] - start;
        long place = shmem_long_atomic_fetch_add(&inbox_used, count, pe);
        shmem_int_put(inbox + place, grouped + start, (size_t)count, pe);
    }
}

int main(int argc, char **argv)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes(), rounds = repetitions(argc, argv, 10);
    int width = (KEY_RANGE + npes - 1) / npes;
    long own = KEYS / npes, received = 0, checksum = 0;
    size_t room = 2 * (size_t)own + 1024;
    int *inbox = shmem_malloc(room * sizeof *inbox);
    int *keys = malloc(room * sizeof *keys), *sorted = malloc(room * sizeof *sorted);
    long *ends = malloc((size_t)(width + npes) * sizeof *ends);
    uint64_t state = (uint64_t)me;
    for (long index = 0; index < own; index++)
        checksum += keys[index] = (int)(next_random(&state) % KEY_RANGE);

    double start = time_together();
    for (int round = 0; round < rounds; round++) {
        group_keys(sorted, ends, npes, keys, own, 0, width);
        send_buckets(inbox, sorted, ends);
        shmem_barrier_all();
        received = inbox_used;
        inbox_used = 0;
        group_keys(sorted, ends, width, inbox, received, me * width, 1);
        shmem_barrier_all();
    }
    double elapsed = time_together() - start;

    long errors = 0;
    for (long index = 0; index < received; index++) {
        errors += sorted[index] / width != me || (index && sorted[index] < sorted[index - 1]);
        checksum -= sorted[index];
    }
    errors += sum_over_pes(checksum) != 0;
    free(keys);
    free(sorted);
    free(ends);
    return conclude("sort", elapsed, errors);
}
