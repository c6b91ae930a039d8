/* Two PEs take turns: one works for a millisecond and then lets the other go on, each time in
 * another way. So the critical path is all the work, before the lines that have a comment.
 *
 * By the wall clock (with an argument), a PE first makes sure that the other is waiting. */
#include <mpi.h>
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE

static long flags[16], locks[2], data[4], big[1 << 16];
static uint64_t signal_word;
static int me, other, turn, is_by_wall_clock;
static struct {
    _Atomic int thread_id, waits_in_turn, misses;
} own, *others;
static MPI_Win window;

static int is_other_asleep(void)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", others->thread_id);
    FILE *file = fopen(path, "r");
    int is_told = file && fscanf(file, "%*[^)]) %c", &state) == 1;
    if (file)
        fclose(file);
    return is_told && state == 'S';
}

enum manner { BLOCKS, POLLS };

/* Returns true on the PE whose turn it is, once it has worked. */
static int works(enum manner manner)
{
    own.misses = 0;
    if (turn++ % 2 != me) {
        own.waits_in_turn = turn;
        return 0;
    }
    while (is_by_wall_clock && (others->waits_in_turn != turn ||
                                (manner == POLLS ? others->misses < 3 : !is_other_asleep())))
        usleep(200);
    usleep(1000);
    return 1;
}

static void miss(void)
{
    own.misses++;
    usleep(20);
}

static void by_flags(void)
{
    if (works(BLOCKS))
        shmem_long_p(&flags[0], 1, other); /* put */
    else
        shmem_long_wait_until(&flags[0], SHMEM_CMP_EQ, 1);
    if (works(BLOCKS))
        shmem_putmem_signal(data, big, 8, &signal_word, 1, SHMEM_SIGNAL_SET, other); /* signal */
    else
        shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    if (works(BLOCKS))
        shmem_long_atomic_inc(&flags[3], other); /* increment */
    else
        shmem_long_wait_until_any(&flags[1], 4, NULL, SHMEM_CMP_EQ, 1);
    if (works(POLLS))
        shmem_long_atomic_set(&flags[5], 1, other); /* tested */
    else
        while (!shmem_long_test(&flags[5], SHMEM_CMP_EQ, 1))
            miss();
    if (works(POLLS))
        shmem_long_atomic_add(&flags[6], 1, me); /* fetched */
    else
        while (!shmem_long_atomic_fetch(&flags[6], other))
            miss();
    if (works(POLLS))
        shmem_long_atomic_swap(&flags[7], 1, 0); /* compared */
    else
        while (shmem_long_atomic_compare_swap(&flags[7], 1, 2, 0) != 1)
            miss();
}

/* Each PE holds one lock of each API. */
static void by_locks(void)
{
    if (works(BLOCKS))
        shmem_clear_lock(&locks[me]); /* lock */
    else
        shmem_set_lock(&locks[other]);
    if (works(POLLS))
        shmem_clear_lock(&locks[me]); /* tested lock */
    else
        while (shmem_test_lock(&locks[other]))
            miss();
    shmem_clear_lock(&locks[other]);
    if (works(BLOCKS))
        MPI_Win_unlock(me, window); /* window lock */
    else
        MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window);
    if (me == 1)
        MPI_Win_unlock(other, window);
    if (works(BLOCKS))
        MPI_Win_unlock(me, window); /* all window locks */
    else
        MPI_Win_lock_all(0, window);
    if (me == 1)
        MPI_Win_lock_all(0, window);
}

static void by_windows(void)
{
    long one = 1, seen = 0;
    if (works(POLLS)) {
        MPI_Accumulate(&one, 1, MPI_LONG, me, 0, 1, MPI_LONG, MPI_SUM, window); /* accumulate */
    } else {
        for (; !seen; miss()) {
            MPI_Fetch_and_op(NULL, &seen, MPI_LONG, other, 0, MPI_NO_OP, window);
            MPI_Win_flush(other, window);
        }
    }
    MPI_Win_unlock_all(window);
}

static void by_messages(void)
{
    MPI_Request request;
    if (works(BLOCKS))
        MPI_Send(data, 1, MPI_LONG, other, 0, WORLD); /* send */
    else
        MPI_Recv(data, 1, MPI_LONG, MPI_ANY_SOURCE, 0, WORLD, NO_STATUS);
    if (works(BLOCKS))
        MPI_Recv(big, 1 << 16, MPI_LONG, other, 1, WORLD, NO_STATUS); /* large receive */
    else
        MPI_Send(big, 1 << 16, MPI_LONG, other, 1, WORLD);
    if (works(BLOCKS))
        MPI_Recv(data, 1, MPI_LONG, other, 2, WORLD, NO_STATUS); /* synchronous receive */
    else
        MPI_Ssend(data, 1, MPI_LONG, other, 2, WORLD);
    if (works(POLLS)) {
        MPI_Send(data, 1, MPI_LONG, other, 3, WORLD); /* tested send */
    } else {
        MPI_Irecv(data, 1, MPI_LONG, other, 3, WORLD, &request);
        for (int is_done = 0; !is_done; miss())
            MPI_Test(&request, &is_done, NO_STATUS);
    }
    if (works(BLOCKS)) {
        MPI_Send(data, 1, MPI_LONG, other, 4, WORLD); /* probed send */
    } else {
        MPI_Probe(other, 4, WORLD, NO_STATUS);
        MPI_Recv(data, 1, MPI_LONG, other, 4, WORLD, NO_STATUS);
    }
}

static void by_collectives(void)
{
    MPI_Request request;
    works(BLOCKS);
    shmem_barrier_all(); /* barrier */
    works(BLOCKS);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &data[0], &data[1], 1); /* reduction */
    int root = works(BLOCKS) ? me : other;
    MPI_Bcast(data, 1, MPI_LONG, root, WORLD); /* broadcast */
    root = works(BLOCKS) ? other : me;
    MPI_Reduce(&data[0], &data[1], 1, MPI_LONG, MPI_SUM, root, WORLD); /* rooted reduction */
    works(BLOCKS);
    MPI_Scan(&data[0], &data[1], 1, MPI_LONG, MPI_SUM, WORLD); /* scan */
    works(BLOCKS);
    MPI_Ibarrier(WORLD, &request); /* nonblocking barrier */
    MPI_Wait(&request, NO_STATUS);
    works(BLOCKS);
    MPI_Win_fence(0, window); /* fence */
}

int main(int argc, char **argv)
{
    long *exposed;
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    other = 1 - me;
    is_by_wall_clock = argc > 1;
    others = shmem_ptr(&own, other);
    own.thread_id = (int)syscall(SYS_gettid);
    MPI_Win_allocate(sizeof(long), 1, MPI_INFO_NULL, WORLD, &exposed, &window);
    *exposed = 0;
    shmem_set_lock(&locks[me]);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, me, 0, window);
    shmem_barrier_all();

    by_flags();
    by_locks();
    by_windows();
    by_messages();
    by_collectives();

    MPI_Win_free(&window);
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
