/* A distributed bucket sort, which puts the earlier lessons together. PE n is to hold the nth part
 * of the range of keys. A sender reserves room on the receiver with an atomic, and puts its keys
 * there; the receiver does nothing until it is time to sort what came. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 256, KEY_RANGE = 1 << 20, ROOM = 2 * KEYS }; /* KEYS and ROOM on each PE */

static int bucket[ROOM];
static int bucket_size;

static int key_at(int pe, int index)
{
    unsigned bits = (unsigned)(pe * KEYS + index + 1) * 2654435761u;
    return (int)((bits ^ bits >> 15) % KEY_RANGE);
}

static int owner_of(int key, int npes)
{
    return (int)((long)key * npes / KEY_RANGE);
}

static int compare_keys(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

static void send_keys(int me, int npes)
{
    int keys[KEYS];
    for (int i = 0; i < KEYS; i++)
        keys[i] = key_at(me, i);
    qsort(keys, KEYS, sizeof *keys, compare_keys); /* so that each owner's keys go in one put */

    for (int first = 0, count; first < KEYS; first += count) {
        int owner = owner_of(keys[first], npes);
        for (count = 1; first + count < KEYS; count++)
            if (owner_of(keys[first + count], npes) != owner)
                break;
        int place = shmem_int_atomic_fetch_add(&bucket_size, count, owner);
        if (place + count > ROOM) {
            printf("sort: PE %d has no room left\n", owner);
            shmem_global_exit(1);
        }
        shmem_int_put(&bucket[place], &keys[first], (size_t)count, owner);
    }
}

/* The buckets, one after another, must rise and must add up to the keys that went in. */
static int count_errors(int npes)
{
    int errors = 0, count = 0, last = 0;
    long difference = 0;
    for (int pe = 0; pe < npes; pe++) {
        int keys[ROOM], size = shmem_int_g(&bucket_size, pe);
        shmem_int_get(keys, bucket, (size_t)size, pe);
        for (int i = 0; i < size; i++) {
            errors += keys[i] < last;
            last = keys[i];
            difference += keys[i];
        }
        for (int i = 0; i < KEYS; i++)
            difference -= key_at(pe, i);
        count += size;
    }
    printf("%d keys, from %d to %d\n", count, bucket[0], last);
    return errors + (count != KEYS * npes) + (difference != 0);
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();

    send_keys(me, npes);
    shmem_barrier_all();
    qsort(bucket, (size_t)bucket_size, sizeof *bucket, compare_keys);
    shmem_barrier_all();

    int errors = 0;
    if (me == 0) {
        errors = count_errors(npes);
        printf("sort: %s\n", errors ? "WRONG" : "ok");
    }
    shmem_finalize();
    return errors != 0;
}
