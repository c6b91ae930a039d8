/* Buffers that are too small or of another type, each beside its cure: `buffers CASE [cured]`, on
 * two PEs. The case "legal" has what only looks like those. */
#define _GNU_SOURCE
#include <complex.h>
#include <dlfcn.h>
#include <mpi.h>
#include <shmem.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name) static __attribute__((noinline)) void name(void)

struct particle {
    int id;
    char mark;
    double mass;
};

static int extra; /* 1 for the mistake, 0 for its cure */
static int me;
static int table[4];
static long wide[64];
static volatile long seen;

static __attribute__((noinline)) void share(void *buffer, int count, MPI_Datatype type)
{
    MPI_Bcast(buffer, count, type, 0, WORLD);
}

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

SCENARIO(stack)
{
    int row[10] = {0};
    MPI_Sendrecv(wide, 40 + 4 * extra, MPI_BYTE, me, 0, row, 40 + 4 * extra, MPI_BYTE, /* stack */
                 me, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The second receive has its buffer where the first one's count would reach. */
SCENARIO(short_message)
{
    static struct {
        int first[2], second[2];
    } both;
    int count = 2 + 100 * extra;
    MPI_Request requests[2];
    MPI_Irecv(both.first, count, MPI_INT, me, 0, WORLD, &requests[0]); /* short_message */
    MPI_Irecv(both.second, 2, MPI_INT, me, 0, WORLD, &requests[1]);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, me, 0, WORLD);
    MPI_Send((int[]){3, 4}, 2, MPI_INT, me, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (both.first[1] != 2 || both.second[0] != 3)
        abort();
}

SCENARIO(growing_message)
{
    static int pair[2];
    MPI_Request request;
    MPI_Recv_init(pair, 2 + extra, MPI_INT, me, 0, WORLD, &request); /* growing_message */
    for (int count = 1; count <= 2 + extra; count++) {
        MPI_Start(&request);
        MPI_Send(table, count, MPI_INT, me, 0, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

SCENARIO(outer_frame)
{
    int large[8] = {0}, small[4] = {0};
    share(large, 8, MPI_INT);
    share(small, 4 + extra, MPI_INT);
}

SCENARIO(varying)
{
    for (int rows = 2; rows < 5; rows++) {
        double grid[rows][2][rows + 1];
        memset(grid, 0, sizeof grid);
        int count = (int)(sizeof grid / sizeof(double)) + (rows == 4 ? extra : 0);
        MPI_Bcast(grid, count, MPI_DOUBLE, 0, WORLD); /* varying */
    }
}

SCENARIO(varying_type)
{
    long list[2 + extra];
    memset(list, 0, sizeof list);
    MPI_Bcast(list, 2, extra ? MPI_INT : MPI_LONG, 0, WORLD); /* varying_type */
}

SCENARIO(per_thread)
{
    static _Thread_local int own[3];
    MPI_Bcast(own, 3 + extra, MPI_INT, 0, WORLD); /* per_thread */
}

SCENARIO(of_library)
{
    const char *loopback = dlsym(RTLD_DEFAULT, "in6addr_loopback");
    char got[32];
    MPI_Allreduce(loopback, got, 16 + extra, MPI_BYTE, MPI_BOR, WORLD); /* of_library */
}

SCENARIO(no_memory)
{
    MPI_Win window;
    MPI_Win_create(extra ? (void *)64 : table, 8, 1, MPI_INFO_NULL, WORLD, &window); /* no_memory */
    MPI_Win_free(&window);
}

SCENARIO(freed_first)
{
    MPI_Win window;
    void *memory = malloc(1000);
    MPI_Win_create(memory, 1000, 1, MPI_INFO_NULL, WORLD, &window);
    if (extra)
        free(memory);
    MPI_Win_free(&window); /* freed_first */
}

SCENARIO(global)
{
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, table, 2 + extra, MPI_INT, WORLD); /* global */
}

SCENARIO(block)
{
    int *values = calloc(5, sizeof *values); /* allocation */
    for (int other = 0; other < 100; other++)
        wide[other % 64] = (long)realloc((void *)wide[other % 64], 10);
    MPI_Bcast(values + 2, 3 + extra, MPI_INT, 0, WORLD); /* block */
    free(values);
}

SCENARIO(shrunk)
{
    char *text = calloc(100, 1);
    share(text, 100, MPI_CHAR);
    char *shorter = realloc(text, 99);
    share(shorter, 99 + extra, MPI_CHAR);
    free(shorter);
}

SCENARIO(alloc_mem)
{
    void *memory;
    MPI_Win window;
    MPI_Alloc_mem(40, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory, 40 + extra, 1, MPI_INFO_NULL, WORLD, &window); /* alloc_mem */
    MPI_Win_free(&window);
    MPI_Free_mem(memory);
}

SCENARIO(symmetric)
{
    int *values = shmem_calloc(3, sizeof *values);
    MPI_Bcast(values, 3 + extra, MPI_INT, 0, WORLD); /* symmetric */
}

SCENARIO(column)
{
    double grid[4][4] = {{0}};
    MPI_Datatype type;
    MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &type);
    type = committed(type);
    MPI_Bcast(&grid[extra][1], 1, type, 0, WORLD); /* column */
    MPI_Type_free(&type);
}

SCENARIO(uneven)
{
    int all[3], counts[] = {1, 2 + extra}, places[] = {0, 1};
    MPI_Allgatherv(table, counts[me], MPI_INT, all, counts, places, MPI_INT, WORLD); /* uneven */
}

SCENARIO(origin)
{
    long got[2];
    MPI_Win window;
    MPI_Win_create(wide, sizeof wide, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(got, 2 + extra, MPI_LONG, 0, 0, 2 + extra, MPI_LONG, window); /* origin */
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

SCENARIO(packed)
{
    char bytes[8];
    int position = 0;
    MPI_Pack(table, 2 + extra, MPI_INT, bytes, 100, &position, WORLD); /* packed */
}

SCENARIO(get_stack)
{
    long got[2];
    shmem_long_get(got, wide, 2 + (size_t)extra, 0); /* get_stack */
}

SCENARIO(get_strided)
{
    long *got = malloc(4 * sizeof *got);
    shmem_long_iget(got, wide, 3 + extra, 1, 2, 0); /* get_strided */
    free(got);
}

SCENARIO(as_float)
{
    double sums[2] = {0};
    MPI_Bcast(sums, 2, extra ? MPI_FLOAT : MPI_DOUBLE, 0, WORLD); /* as_float */
}

SCENARIO(as_int)
{
    static bool flags[4];
    MPI_Bcast(flags, 1, extra ? MPI_INT : MPI_C_BOOL, 0, WORLD); /* as_int */
}

SCENARIO(ampersand)
{
    double *volatile data = calloc(1, sizeof(double)), other[2] = {0};
    share(other, 2, MPI_DOUBLE);
    MPI_Bcast(extra ? (void *)&data : data, 1, MPI_DOUBLE, 0, WORLD); /* ampersand */
}

SCENARIO(member)
{
    struct particle particles[2] = {{0}};
    MPI_Aint places[] = {0, offsetof(struct particle, mass)};
    MPI_Datatype type, types[] = {MPI_INT, extra ? MPI_LONG : MPI_DOUBLE};
    MPI_Type_create_struct(2, (int[]){1, 1}, places, types, &type);
    type = committed(type);
    MPI_Bcast(particles, 2, type, 0, WORLD); /* member */
    MPI_Type_free(&type);
}

SCENARIO(sign)
{
    MPI_Bcast(table, 4, extra ? MPI_UNSIGNED : MPI_INT, 0, WORLD); /* sign */
}

SCENARIO(pointee)
{
    double *data = calloc(4, sizeof *data);
    MPI_Bcast(data, 4, extra ? MPI_FLOAT : MPI_DOUBLE, 0, WORLD); /* pointee */
    free(data);
}

SCENARIO(entries)
{
    int got[4];
    MPI_Datatype type;
    MPI_Type_create_indexed_block(2, 2, (int[]){2 - extra, 0}, MPI_INT, &type);
    type = committed(type);
    MPI_Sendrecv(table, 4, MPI_INT, me, 0, got, 1, type, me, 0, WORLD, /* entries */
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
}

SCENARIO(blocks)
{
    int all[4], counts[] = {2, 2}, places[] = {0, 2 - extra};
    MPI_Gatherv(table, 2, MPI_INT, all, counts, places, MPI_INT, 0, WORLD); /* blocks */
}

SCENARIO(store)
{
    volatile long *values = shmem_malloc(100 * sizeof *values);
    for (int round = 0; round < 3; round++)
        for (int index = 0; index < 100 + (round == 2 ? extra : 0); index++)
            values[index] = index; /* store */
}

SCENARIO(load_before)
{
    volatile int *values = shmem_calloc(3, sizeof *values);
    seen = values[-extra]; /* load_before */
}

SCENARIO(load_remote)
{
    volatile int *values = shmem_ptr(shmem_calloc(3, sizeof *values), 1 - me);
    seen = values[2 + extra]; /* load_remote */
}

SCENARIO(fill)
{
    memset(shmem_malloc(10), 0, 10 + (size_t)extra); /* fill */
}

SCENARIO(load_freed)
{
    volatile long *values = shmem_calloc(4, sizeof *values);
    for (int round = 0; round <= extra; round++) {
        seen = values[1]; /* load_freed */
        if (!round)
            shmem_free((void *)values);
    }
}

SCENARIO(equal_layouts)
{
    struct {
        double x, y, z;
    } points[2] = {{0}};
    union {
        int whole[2];
        double real;
    } either = {{0}};
    struct {
        double value;
        int rank;
    } best = {0};
    enum { RED, GREEN } color = GREEN;
    _Alignas(double) char storage[16] = {0};
    double complex wave[2] = {0};
    long long big = 0;
    void *address = NULL;
    MPI_Bcast(&points[0].x, 6, MPI_DOUBLE, 0, WORLD);
    MPI_Bcast(points, 3, MPI_C_DOUBLE_COMPLEX, 0, WORLD);
    MPI_Bcast(points, sizeof points, MPI_BYTE, 0, WORLD);
    MPI_Bcast(points, sizeof points, MPI_CHAR, 0, WORLD);
    MPI_Bcast(&either, 2, MPI_FLOAT, 0, WORLD);
    MPI_Bcast(&best, 1, MPI_DOUBLE_INT, 0, WORLD);
    MPI_Bcast(&color, 1, MPI_INT, 0, WORLD);
    MPI_Bcast(storage, 2, MPI_DOUBLE, 0, WORLD);
    MPI_Bcast(wave, 4, MPI_DOUBLE, 0, WORLD);
    MPI_Bcast(&big, 1, MPI_LONG, 0, WORLD);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
}

SCENARIO(several_variables)
{
    int first = 0, second = 0;
    double *third = calloc(2, sizeof *third);
    MPI_Aint places[3];
    MPI_Get_address(&first, &places[0]);
    MPI_Get_address(&second, &places[1]);
    MPI_Get_address(third, &places[2]);
    MPI_Datatype type, types[] = {MPI_INT, MPI_INT, MPI_DOUBLE};
    for (int is_relative = 0; is_relative < 2; is_relative++) {
        MPI_Type_create_struct(3, (int[]){1, 1, 2}, places, types, &type);
        type = committed(type);
        MPI_Bcast(is_relative ? &first : MPI_BOTTOM, 1, type, 0, WORLD);
        MPI_Type_free(&type);
        for (int index = 3; index--;)
            places[index] -= places[0];
    }
    free(third);
}

/* An optimizer may put the literal where `later` will be. */
SCENARIO(shared_slots)
{
    int later[2];
    {
        share((double[]){1, 2, 3}, 3, MPI_DOUBLE);
    }
    {
        float inner[16] = {0};
        share(inner, 16, MPI_FLOAT);
    }
    later[0] = later[1] = 0;
    share(later, 2, MPI_INT);
    long sized[me + 20];
    memset(sized, 0, sizeof sized);
    share(sized, 20, MPI_LONG);
}

SCENARIO(separate_rows)
{
    double *rows[3];
    int places[3];
    for (int index = 0; index < 3; index++) {
        rows[index] = calloc(4, sizeof(double));
        places[index] = (int)(((intptr_t)rows[index] - (intptr_t)rows[0]) / 8);
    }
    MPI_Datatype type;
    MPI_Type_create_indexed_block(3, 4, places, MPI_DOUBLE, &type);
    type = committed(type);
    share(rows[0], 1, type);
    MPI_Type_free(&type);
    MPI_Type_create_resized(MPI_DOUBLE, 0, places[1] * 8L, &type);
    type = committed(type);
    share(rows[0], 2, type);
    MPI_Type_free(&type);
    for (int index = 0; index < 3; index++)
        free(rows[index]);
}

SCENARIO(cut_from_pool)
{
    double *volatile reals = (double *)wide + 8;
    MPI_Bcast(reals, 4, MPI_DOUBLE, 0, WORLD);
    void *volatile piece = wide;
    MPI_Bcast(piece, 4, MPI_DOUBLE, 0, WORLD);
}

SCENARIO(no_pool)
{
    share(wide, 4, extra ? MPI_DOUBLE : MPI_LONG);
}

SCENARIO(legal)
{
    separate_rows();
    cut_from_pool();
    equal_layouts();
    several_variables();
    shared_slots();
    MPI_Send(table, 100, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
    share(table + 4, 0, MPI_INT);
}

int main(int argc, char **argv)
{
    /* clang-format off */
#define ROW(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        ROW(stack), ROW(outer_frame), ROW(global), ROW(block), ROW(shrunk), ROW(alloc_mem),
        ROW(symmetric), ROW(column), ROW(uneven), ROW(origin), ROW(packed), ROW(get_stack),
        ROW(get_strided), ROW(as_float), ROW(as_int), ROW(ampersand), ROW(member), ROW(sign),
        ROW(pointee), ROW(entries), ROW(blocks), ROW(store), ROW(load_before), ROW(load_remote),
        ROW(fill), ROW(load_freed), ROW(legal), ROW(short_message), ROW(growing_message),
        ROW(no_pool), ROW(varying), ROW(varying_type), ROW(per_thread), ROW(of_library),
        ROW(no_memory), ROW(freed_first),
    };
    /* clang-format on */
    size_t index = 0;
    while (strcmp(scenarios[index].name, argv[1]) != 0)
        if (++index == sizeof scenarios / sizeof *scenarios)
            return 1;
    extra = argc < 3;
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    scenarios[index].run();
    shmem_finalize();
    MPI_Finalize();
}
