/* accesses SCENARIO [mended]: the program's own accesses meet the library's. */
#include <mpi.h>
#include <sched.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct cell {
    char name[16];
    double mass;
} cells[4];
static int counts[8], flag;
static atomic_int is_ready;
static bool is_mended;
static int me;

static void order(void)
{
    if (is_mended)
        shmem_barrier_all();
}

static void put_mass(void)
{
    if (me == 0)
        shmem_double_p(&cells[2].mass, 1.5, 1); /* put_mass */
}

static void load_after(void)
{
    put_mass();
    order();
    usleep(20000);
    if (me == 1)
        printf("%g\n", cells[2].mass); /* load_after */
}

static void load_before(void)
{
    if (me == 0)
        usleep(20000);
    if (me == 1)
        printf("%g\n", cells[2].mass);
    order();
    put_mass();
}

static void clear(void)
{
    put_mass();
    order();
    memset(&cells[2], 0, sizeof cells[2]);
}

static void copy(void)
{
    put_mass();
    order();
    memcpy(&cells[0], &cells[2], sizeof cells[2]);
}

static void string(void)
{
    if (me == 0)
        shmem_char_p(&cells[0].name[is_mended ? 4 : 3], 0, 1);
    else
        strcpy(cells[0].name, me == 1 ? "abc" : "");
}

static void stack_buffer(void)
{
    int fetched[2];
    shmem_int_get_nbi(fetched, counts, 2, 0);
    order();
    printf("%d\n", fetched[1]);
    shmem_quiet();
}

static void freed_buffer(void)
{
    int *source = calloc(2, sizeof *source);
    shmem_int_put_nbi(&counts[2 * me], source, 2, 0);
    order();
    free(source);
}

static void pointer(void)
{
    if (me == 0)
        *(int *)shmem_ptr(&counts[3], 1) = 1;
    order();
    printf("%d\n", counts[3]);
}

/* The flag is stored through a pointer, which no operation records. */
static void pointer_flag(void)
{
    if (me == 0) {
        shmem_int_p(&counts[0], 1, 1);
        shmem_quiet();
        *(volatile int *)shmem_ptr(&flag, 1) = 1;
    } else if (me == 1) {
        shmem_int_wait_until(&flag, SHMEM_CMP_EQ, 1);
        printf("%d\n", counts[0]);
    }
}

static void put_count_then_fence(void)
{
    shmem_int_p(&counts[0], 1, 1);
    if (is_mended)
        shmem_fence();
}

static void store_after_put(void)
{
    if (me == 0) {
        put_count_then_fence();
        *(int *)shmem_ptr(&counts[0], 1) = 2;
    }
}

static void await(atomic_int *word, memory_order load)
{
    while (!atomic_load_explicit(word, load))
        sched_yield();
}

static void release_after_put(void)
{
    if (me == 0) {
        put_count_then_fence();
        atomic_store((atomic_int *)shmem_ptr(&is_ready, 1), 1);
    } else {
        await(&is_ready, memory_order_acquire);
        printf("%d\n", counts[0]);
    }
}

/* From PE 0 to PE 1, through a word that both can reach. A side that is relaxed needs a fence. */
static void hand_over(atomic_int *word, memory_order store, memory_order load)
{
    if (me == 0) {
        counts[0] = 1;
        if (is_mended && store == memory_order_relaxed)
            atomic_thread_fence(memory_order_release);
        atomic_store_explicit(word, 1, store);
    } else {
        await(word, load);
        if (is_mended && load == memory_order_relaxed)
            atomic_thread_fence(memory_order_acquire);
        shmem_int_g(&counts[0], 0);
    }
}

static void release_fence(void)
{
    hand_over(shmem_ptr(&is_ready, 0), memory_order_relaxed, memory_order_acquire);
}

static void acquire_fence(void)
{
    hand_over(shmem_ptr(&is_ready, 0), memory_order_release, memory_order_relaxed);
}

static void window_flag(void)
{
    atomic_int *own, *word;
    MPI_Win window;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate_shared(sizeof *own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, &word);
    *own = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    hand_over(word, memory_order_release, is_mended ? memory_order_acquire : memory_order_relaxed);
    MPI_Win_free(&window);
    MPI_Finalize();
}

static void destination(void)
{
    counts[0] = 0;
    order();
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &counts[0], &counts[1], 1);
}

static void many_times(void)
{
    for (int round = 0; round < 100; round++) {
        shmem_int_put(counts, (int[8]){0}, 8, (me + 1) % shmem_n_pes());
        shmem_quiet();
        order();
        counts[round % 8]++;
        shmem_barrier_all();
    }
}

static void then_hang(void)
{
    clear();
    shmem_int_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static __attribute__((noinline)) void put_from_frame(void)
{
    int values[2] = {me, me};
    shmem_int_put_nbi(counts, values, 2, 1 - me);
    if (is_mended)
        shmem_quiet();
}

static void returned_frame(void)
{
    put_from_frame();
    shmem_barrier_all();
    puts("done");
}

static void then_fail(void)
{
    clear();
    shmem_barrier_all();
    exit(3);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"load_after", load_after},
        {"load_before", load_before},
        {"clear", clear},
        {"copy", copy},
        {"string", string},
        {"stack_buffer", stack_buffer},
        {"freed_buffer", freed_buffer},
        {"pointer", pointer},
        {"pointer_flag", pointer_flag},
        {"store_after_put", store_after_put},
        {"release_after_put", release_after_put},
        {"release_fence", release_fence},
        {"acquire_fence", acquire_fence},
        {"window_flag", window_flag},
        {"destination", destination},
        {"many_times", many_times},
        {"then_hang", then_hang},
        {"returned_frame", returned_frame},
        {"then_fail", then_fail},
    };
    is_mended = argc > 2;
    shmem_init();
    me = shmem_my_pe();
    for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++)
        if (!strcmp(argv[1], scenarios[index].name))
            scenarios[index].run();
    shmem_finalize();
    return 0;
}
