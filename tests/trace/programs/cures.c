/* Slow programs, each with the cure that --stats should promise. The first argument names one, and
 * a second asks for it cured. A sleep stands for computing. */
#include <mpi.h>
#include <shmem.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { LENGTH = 4096 };

static int matrix[LENGTH][4], row[LENGTH];
static int me, npes, right, is_cured;

static void fetch_column(int length)
{
    if (is_cured)
        shmem_iget32(row, &matrix[0][1], 1, 4, (size_t)length, right);
    for (int index = 0; !is_cured && index < length; index++)
        row[index] = shmem_int_g(&matrix[index][1], right); /* GETS */
}

static void gets_after_work(void)
{
    usleep(10000);
    fetch_column(LENGTH);
}

static void gets_in_steps(void)
{
    for (int step = 0; step < 20; step++) {
        fetch_column(64);
        shmem_barrier_all();
    }
}

/* Without its gets PE 0 would wait for PE 1, so most of their time cannot be saved. */
static void gets_beside_work(void)
{
    if (me == 0)
        fetch_column(LENGTH);
    else
        usleep(15000);
}

/* The same, where PE 1's message comes before PE 0 asks for it, and PE 0 has more to do. */
static void gets_before_a_message(void)
{
    gets_beside_work();
    if (me == 1)
        MPI_Send(row, 1, MPI_INT, 0, 0, WORLD);
    if (me == 0) {
        MPI_Recv(row, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        usleep(10000);
    }
}

static void puts_in_a_row(void)
{
    if (is_cured)
        shmem_putmem(row, matrix, sizeof row, right);
    for (int index = 0; !is_cured && index < LENGTH; index++)
        shmem_int_p(&row[index], index, right);
}

static void nonblocking_gets(void)
{
    if (is_cured)
        shmem_getmem_nbi(matrix, row, sizeof row, right);
    for (int index = 0; !is_cured && index < LENGTH; index++)
        shmem_int_get_nbi(matrix[index], &row[index], 1, right);
    shmem_quiet();
}

static void window_puts(void)
{
    MPI_Win window;
    MPI_Win_create(row, sizeof row, sizeof *row, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    int count = is_cured ? LENGTH : 1;
    for (int index = 0; index < LENGTH; index += count)
        MPI_Put(matrix, count, MPI_INT, right, index, count, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void stream(int length, unsigned work)
{
    int count = is_cured ? length : 1;
    for (int index = 0; me < 2 && index < length; index += count) {
        if (me == 1)
            MPI_Recv(&row[index], count, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (work)
            usleep(work * (unsigned)count);
        if (me == 0)
            MPI_Send(&row[index], count, MPI_INT, 1, 0, WORLD);
    }
}

static void sends(void)
{
    stream(LENGTH, 0);
}

/* One message would be slower, since the two PEs would no longer work at the same time. */
static void pipeline(void)
{
    stream(1000, 2);
}

static void uneven(void)
{
    for (int step = 0; step < 10; step++) {
        usleep(is_cured ? 2000 : me == 2 ? 5000 : 1000);
        shmem_barrier_all(); /* UNEVEN */
    }
}

/* The neighbours of the slow PE wait for it before the reduction. */
static void uneven_ring(void)
{
    for (int step = 0; step < 10; step++) {
        usleep(is_cured ? 2000 : me == 2 ? 5000 : 1000);
        MPI_Sendrecv_replace(row, 1, MPI_INT, right, 0, (me + npes - 1) % npes, 0, WORLD,
                             MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, row, 1, MPI_INT, MPI_MAX, WORLD);
    }
}

/* Each PE works only once the one before it has. Its work is even already. */
static void chain(void)
{
    if (me > 0)
        MPI_Recv(row, 1, MPI_INT, me - 1, 0, WORLD, MPI_STATUS_IGNORE);
    usleep(1000 * (unsigned)(me + 1));
    if (right)
        MPI_Send(row, 1, MPI_INT, right, 0, WORLD);
}

/* 64 ms of work to share, and 1 ms that cannot be shared. */
static void strong(void)
{
    usleep(1000 + 64000 / (unsigned)npes);
}

static void weak(void)
{
    usleep(7000 + 1000 * (unsigned)npes);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"gets", gets_after_work},    {"steps", gets_in_steps},
        {"beside", gets_beside_work}, {"message", gets_before_a_message},
        {"puts", puts_in_a_row},      {"nonblocking", nonblocking_gets},
        {"window", window_puts},      {"sends", sends},
        {"pipeline", pipeline},       {"uneven", uneven},
        {"ring", uneven_ring},        {"chain", chain},
        {"strong", strong},           {"weak", weak},
    };
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    right = (me + 1) % npes;
    is_cured = argc > 2;
    for (size_t index = 0; index < sizeof programs / sizeof *programs; index++)
        if (strcmp(argv[1], programs[index].name) == 0)
            programs[index].run();
    shmem_barrier_all();
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
