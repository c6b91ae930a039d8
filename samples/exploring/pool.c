/* A lock-free pool of slots on PE 0: a last-in, first-out queue that compare-and-swap keeps whole.
 * It looks right, and passes twenty seeds of chaos. See docs/exploring.md. */
#include <shmem.h>
#include <stdio.h>

enum { SLOTS = 4, VERSION = 0 }; /* each change adds VERSION to the head */

static long head, next[SLOTS] = {1, 2, 3, 0};
static int holders[SLOTS];

static long renewed(long old, long slot)
{
    return old - old % SLOTS + VERSION + slot;
}

static long take(void)
{
    for (;;) {
        long old = shmem_long_atomic_fetch(&head, 0);
        long rest = shmem_long_atomic_fetch(&next[old % SLOTS], 0);
        if (shmem_long_atomic_compare_swap(&head, old, renewed(old, rest), 0) == old)
            return old % SLOTS;
    }
}

static void give_back(long slot)
{
    for (;;) {
        long old = shmem_long_atomic_fetch(&head, 0);
        shmem_long_atomic_set(&next[slot], old % SLOTS, 0);
        shmem_fence();
        if (shmem_long_atomic_compare_swap(&head, old, renewed(old, slot), 0) == old)
            return;
    }
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    long kept = take();
    if (me == 1) {
        long other = take();
        give_back(kept);
        kept = other;
    }
    shmem_int_atomic_inc(&holders[kept], 0);
    shmem_barrier_all();

    int is_wrong = me == 0 && holders[head % SLOTS];
    if (me == 0)
        printf("pool: %s\n", is_wrong ? "WRONG, a slot is both taken and free" : "ok");
    shmem_finalize();
    return is_wrong;
}
