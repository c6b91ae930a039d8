/* Programs on which --explore could promise too much, or fail a run that is right. */
#include <mpi.h>
#include <sched.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define MUST(condition) ((condition) ? (void)0 : exit(3))

/* NOLINTBEGIN(clang-analyzer-optin.mpi.*) */
enum { HOUR = 3600 };

static int me, npes, box, flag, cells[8], none[8];
static long lock;
static MPI_Request request;

static void send_to(int rank)
{
    MPI_Send(&me, 1, MPI_INT, rank, 0, WORLD);
}

static void receive_any(void)
{
    MPI_Recv(&box, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

static void test_until_complete(void)
{
    for (flag = 0; !flag;)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

static void clocks(void)
{
    struct timespec now;
    double start = MPI_Wtime();
    sleep(HOUR);
    while (MPI_Wtime() < start + HOUR + 1)
        continue;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%ld %ld %ld %.9f\n", (long)now.tv_sec, now.tv_nsec, (long)clock(), MPI_Wtime());
    MUST(shmem_int_atomic_fetch_inc(&box, 0) != 1 || me || !getenv("FAIL"));
}

static void by_flag(void)
{
    if (me)
        shmem_int_atomic_inc(&cells[0], 0);
    else
        shmem_int_wait_until(&cells[0], SHMEM_CMP_EQ, 1);
}

static void by_lock(void)
{
    if (!me)
        shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
}

static void by_message(void)
{
    if (me)
        send_to(0);
    else
        receive_any();
}

static void by_receipt(void)
{
    if (me)
        receive_any();
    else
        MPI_Ssend(&me, 1, MPI_INT, 1, 0, WORLD);
}

static void by_barrier(void)
{
    MPI_Ibarrier(WORLD, &request);
    test_until_complete();
}

static void waiting_takes_time(void)
{
    void (*const ways[])(void) = {by_lock, by_flag, by_message, by_receipt, by_barrier};
    if (me)
        shmem_set_lock(&lock);
    for (size_t index = 0; index < sizeof ways / sizeof *ways; index++) {
        time_t start = time(NULL);
        shmem_barrier_all();
        if (me)
            sleep(HOUR);
        ways[index]();
        MUST(time(NULL) - start >= HOUR);
    }
}

/* PE 2's message can come first if PE 2 does not wait for PE 0 in between. */
static void before_collective(void)
{
    if (me == 1)
        send_to(0);
    if (me == 0)
        receive_any();
}

static void after_collective(void)
{
    if (me == 2)
        send_to(0);
    if (me == 0)
        receive_any();
}

static void around_neighbors(int is_periodic)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, &npes, &is_periodic, 0, &line);
    before_collective();
    MPI_Neighbor_allgather(&me, 1, MPI_INT, cells, 1, MPI_INT, line);
    after_collective();
    MPI_Comm_free(&line);
}

static void line(void)
{
    around_neighbors(0);
}

static void ring(void)
{
    around_neighbors(1);
}

static void around_exchange(const int *counts)
{
    static const int places[] = {0, 1, 2};
    before_collective();
    MPI_Alltoallv(none, counts, places, MPI_INT, cells, counts, places, MPI_INT, WORLD);
    after_collective();
}

static void sparse_exchange(void)
{
    around_exchange((int[]){me == 1, me != 1, me == 1});
}

static void full_exchange(void)
{
    around_exchange((int[]){me != 0, me != 1, me != 2});
}

/* PE 1's test may say yes, though the root has yet to call. */
static void early_test(void)
{
    if (me == 0)
        receive_any();
    MPI_Ireduce(&me, cells, 1, MPI_INT, MPI_SUM, 0, WORLD, &request);
    if (me == 1) {
        MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
        send_to(0);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void rooted_rounds(void)
{
    for (int round = 0; round < 2; round++) {
        MPI_Ibcast(cells, 1, MPI_INT, 0, WORLD, &request);
        test_until_complete();
        before_collective();
        after_collective();
    }
    MPI_Reduce(&me, cells, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

static void spin_calling(void (*call)(void))
{
    if (me == 1) {
        call();
        call();
        shmem_int_atomic_set(cells, 1, 0);
    }
    while (me == 0 && !*(volatile int *)cells)
        call();
}

static void probe(void)
{
    MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
}

static void spin_on_quiet(void)
{
    spin_calling(shmem_quiet);
}

static void spin_on_probe(void)
{
    spin_calling(probe);
}

static void doze(void)
{
    sleep(HOUR);
}

static void spin_on_sleep(void)
{
    spin_calling(doze);
}

static void yield(void)
{
    sched_yield();
}

static void spin_on_yield(void)
{
    spin_calling(yield);
}

/* The child could end the sleep, so that is a real one. */
static void sleep_beside_child(void)
{
    if (fork() == 0)
        _exit(0);
    usleep(1);
    MUST(wait(NULL) > 0);
}

static void spin_until_the_end(void)
{
    shmem_int_atomic_fetch_inc(&box, 0);
    if (me)
        shmem_global_exit(0);
    for (;;)
        doze();
}

static void two_endings(void)
{
    if (me == 0)
        shmem_global_exit(0);
    MUST(me != 2);
}

static void many_quiets(void)
{
    for (int turn = 0; turn < 5000; turn++)
        shmem_quiet();
    shmem_int_atomic_fetch_inc(&box, 0);
}

static void c_atomics(void)
{
    static atomic_int counter;
    atomic_fetch_add((atomic_int *)shmem_ptr(&counter, 0), 1);
}

static void unfinished_line(void)
{
    fputs("no end", stdout);
}

static void across_groups(void)
{
    MPI_Comm side, both;
    MPI_Comm_split(WORLD, me > 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, !me, 0, &both);
    MPI_Bcast(cells, 1, MPI_INT, me ? 0 : MPI_ROOT, both);
    if (me)
        MPI_Send(&me, 1, MPI_INT, 0, 0, both);
    for (int heard = 1; me == 0 && heard < npes; heard++)
        MPI_Recv(&box, 1, MPI_INT, MPI_ANY_SOURCE, 0, both, MPI_STATUS_IGNORE);
    MPI_Comm_free(&both);
    MPI_Comm_free(&side);
}

static void newer_requests(void)
{
    MPI_Isendrecv(&me, 1, MPI_INT, !me, 0, &box, 1, MPI_INT, !me, 0, WORLD, &request);
    test_until_complete();
    MUST(box == !me);
    MPI_Allreduce_init(&me, &box, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    test_until_complete();
    MUST(box == 1);
    MPI_Request_free(&request);
}

static void send_partitions(int count)
{
    if (me)
        MPI_Psend_init(none, 1, 2, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(cells, count, 2 / count, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (me)
        MPI_Pready(0, request);
    for (flag = me; !flag;)
        MPI_Parrived(request, 0, &flag);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void one_partition(void)
{
    send_partitions(1);
}

static void two_partitions(void)
{
    send_partitions(2);
}
/* NOLINTEND(clang-analyzer-optin.mpi.*) */

#define SCENE(name) \
    {               \
#name, name \
    }

int main(int argc, char **argv)
{
    /* clang-format off */
    static const struct { const char *name; void (*play)(void); } scenes[] = {
        SCENE(clocks), SCENE(waiting_takes_time), SCENE(line), SCENE(ring), SCENE(sparse_exchange),
        SCENE(full_exchange), SCENE(early_test), SCENE(rooted_rounds), SCENE(spin_on_quiet),
        SCENE(spin_on_probe), SCENE(many_quiets), SCENE(c_atomics), SCENE(unfinished_line),
        SCENE(across_groups), SCENE(newer_requests), SCENE(one_partition), SCENE(two_partitions),
        SCENE(spin_on_sleep), SCENE(two_endings), SCENE(spin_until_the_end), SCENE(spin_on_yield),
        SCENE(sleep_beside_child)};
    /* clang-format on */
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    size_t index = 0;
    while (strcmp(scenes[index].name, argv[1]) != 0)
        index++;
    scenes[index].play();
    shmem_finalize();
    MPI_Finalize();
}
