/* Rank 1 gives a bad buffer to a call, and another rank, or a later call, does the copying. The
 * first argument selects the call, and the second what is wrong with the buffer. */
#include <mpi.h>
#include <shmem.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { COUNT = 8192, RANKS = 3, ROOM = RANKS * COUNT * sizeof(long) };

static int rank;
static long good[RANKS * COUNT], other[RANKS * COUNT];
static long *buffer; /* bad on rank 1 */
static MPI_Request request;

/* It is no address at all, or has one page. */
static long *bad_buffer(const char *fault)
{
    if (strcmp(fault, "wild") == 0)
        return (long *)UINT64_C(0xdeadbeefdeadbee0);
    char *pages = mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, 1, PROT_READ | PROT_WRITE);
    return (long *)pages;
}

/* Rank 1 has made its call by then, and stays away. */
static void let_others_work(void)
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        pause();
}

static void receive(void)
{
    if (rank == 1)
        MPI_Irecv(buffer, COUNT, MPI_LONG, 0, 0, WORLD, &request); /* MPI_Irecv */
    let_others_work();
    if (rank == 0)
        MPI_Send(good, COUNT, MPI_LONG, 1, 0, WORLD);
}

static void send(void)
{
    if (rank == 1)
        MPI_Isend(buffer, COUNT, MPI_LONG, 0, 0, WORLD, &request); /* MPI_Isend */
    let_others_work();
    if (rank == 0)
        MPI_Recv(good, COUNT, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void receive_a_word_persistently(void)
{
    MPI_Datatype far_apart;
    MPI_Type_vector(2, 1, COUNT, MPI_LONG, &far_apart);
    MPI_Type_commit(&far_apart);
    if (rank == 1) {
        MPI_Recv_init(buffer, 1, far_apart, 0, 0, WORLD, &request); /* MPI_Recv_init */
        MPI_Start(&request);
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Send(good, 2, MPI_LONG, 1, 0, WORLD);
    if (rank == 1)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void gather(void)
{
    if (rank != 1)
        usleep(20000);
    MPI_Gather(good, COUNT, MPI_LONG, buffer, COUNT, MPI_LONG, 1, WORLD); /* MPI_Gather */
}

static void exchange(void)
{
    static const int counts[] = {COUNT, COUNT, COUNT}, places[] = {0, COUNT, 2 * COUNT};
    MPI_Datatype type = MPI_LONG;
    MPI_Request *out = &request;
    if (rank != 1)
        usleep(20000);
    MPI_Ialltoallv(buffer, counts, places, type, good, counts, places, type, WORLD, out); /* v */
}

static void reduce(void)
{
    if (rank != 1)
        usleep(20000);
    MPI_Allreduce(buffer, good, COUNT, MPI_LONG, MPI_SUM, WORLD); /* MPI_Allreduce */
}

static void put(void)
{
    MPI_Win window;
    MPI_Win_create(buffer, ROOM, 1, MPI_INFO_NULL, WORLD, &window); /* MPI_Win_create */
    MPI_Win_fence(0, window);
    if (rank != 1)
        MPI_Put(good, COUNT, MPI_LONG, 1, 0, COUNT, MPI_LONG, window);
}

static void accumulate(void)
{
    MPI_Win window;
    MPI_Aint address = (MPI_Aint)buffer;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, good, ROOM);
    MPI_Win_attach(window, buffer, ROOM); /* MPI_Win_attach */
    MPI_Bcast(&address, 1, MPI_AINT, 1, WORLD);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Accumulate(good, COUNT, MPI_LONG, 1, address, COUNT, MPI_LONG, MPI_SUM, window);
}

/* Here the fault is the copier's own. */
static void get(void)
{
    MPI_Win window;
    MPI_Win_create(good, ROOM, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(buffer, COUNT, MPI_LONG, 0, 0, COUNT, MPI_LONG, window); /* MPI_Get */
}

static void collect(void)
{
    if (rank != 1)
        usleep(20000);
    shmem_long_fcollect(SHMEM_TEAM_WORLD, good, buffer, COUNT); /* shmem_long_fcollect */
}

static void sum(void)
{
    if (rank != 1)
        usleep(20000);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, good, buffer, COUNT); /* shmem_long_sum_reduce */
}

static void get_later(void)
{
    if (rank == 1)
        shmem_long_get_nbi(buffer, good, COUNT, 0); /* shmem_long_get_nbi */
    while (rank != 1)
        shmem_long_atomic_fetch(other, 0);
    shmem_long_wait_until(other, SHMEM_CMP_EQ, 1);
}

static const struct {
    const char *routine;
    void (*run)(void);
} scenarios[] = {
    {"MPI_Irecv", receive},
    {"MPI_Isend", send},
    {"MPI_Recv_init", receive_a_word_persistently},
    {"MPI_Gather", gather},
    {"MPI_Ialltoallv", exchange},
    {"MPI_Allreduce", reduce},
    {"MPI_Win_create", put},
    {"MPI_Win_attach", accumulate},
    {"MPI_Get", get},
    {"shmem_long_fcollect", collect},
    {"shmem_long_sum_reduce", sum},
    {"shmem_long_get_nbi", get_later},
};

int main(int argc, char **argv)
{
    size_t index = 0;
    while (argc > 2 && strcmp(argv[1], scenarios[index].routine) != 0)
        index++;
    MPI_Init(NULL, NULL);
    shmem_init();
    MPI_Comm_rank(WORLD, &rank);
    buffer = rank == 1 && argc > 2 ? bad_buffer(argv[2]) : other;
    scenarios[index].run();
    pause();
    return 0;
}
