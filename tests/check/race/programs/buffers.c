/* buffers SCENARIO [mended]: MPI's buffers and windows, on two ranks. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name) static __attribute__((noinline)) void name(void)

static int rank, other, numbers[8], *shown;
static volatile int seen;
static bool is_mended;
static MPI_Win window;
static MPI_Request request;

static void wait_if(bool condition)
{
    if (condition)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive(void)
{
    MPI_Recv((int[8]){0}, 8, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(send_reused)
{
    int mine[4] = {0};
    MPI_Isend(mine, 4, MPI_INT, other, 0, WORLD, &request);
    receive();
    wait_if(is_mended);
    mine[3] = 1;
    wait_if(true);
}

SCENARIO(packed_early)
{
    int position = 0;
    MPI_Isend(numbers, 8, MPI_INT, other, 0, WORLD, &request);
    receive();
    wait_if(is_mended);
    MPI_Pack(&rank, 1, MPI_INT, numbers, sizeof numbers, &position, WORLD);
    wait_if(true);
}

SCENARIO(reduced_early)
{
    int sum = 0;
    MPI_Ibcast(numbers, 1, MPI_INT, 0, WORLD, &request);
    wait_if(is_mended);
    MPI_Reduce_local(numbers, &sum, 1, MPI_INT, MPI_SUM);
    wait_if(true);
}

SCENARIO(persistent)
{
    MPI_Recv_init(numbers, 1, MPI_INT, other, 0, WORLD, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&request);
        MPI_Send(&round, 1, MPI_INT, other, 0, WORLD);
        wait_if(is_mended || round < 2);
        seen = numbers[0];
    }
    wait_if(true);
    MPI_Request_free(&request);
}

SCENARIO(gap_in_datatype)
{
    char text[8] = "";
    MPI_Datatype type;
    MPI_Type_indexed(2, (int[]){1, 2}, (int[]){0, 3}, MPI_CHAR, &type);
    MPI_Type_commit(&type);
    MPI_Irecv(text, 1, type, other, 0, WORLD, &request);
    text[1] = text[5] = 1;
    text[is_mended ? 2 : 4] = 1;
    MPI_Send("abc", 3, MPI_CHAR, other, 0, WORLD);
    wait_if(true);
    MPI_Type_free(&type);
}

SCENARIO(open_boundary)
{
    int halos[2];
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){false}, false, &line);
    MPI_Ineighbor_alltoall(numbers, 1, MPI_INT, halos, 1, MPI_INT, line, &request);
    halos[is_mended ? rank : other] = 0;
    wait_if(true);
    MPI_Comm_free(&line);
}

static void add(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int index = 0; index < *count; index++)
        ((int *)out)[index] += ((int *)in)[index];
}

SCENARIO(reduction)
{
    MPI_Op op;
    MPI_Op_create(add, true, &op);
    numbers[2] = rank;
    MPI_Iallreduce(MPI_IN_PLACE, numbers, 8, MPI_INT, op, WORLD, &request);
    wait_if(is_mended);
    seen = numbers[2];
    wait_if(true);
    MPI_Op_free(&op);
}

SCENARIO(freed_buffer)
{
    int *block;
    MPI_Alloc_mem(sizeof *block, MPI_INFO_NULL, &block);
    *block = 0;
    MPI_Isend(block, 1, MPI_INT, other, 0, WORLD, &request);
    receive();
    if (is_mended)
        MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    MPI_Free_mem(block);
    wait_if(true);
}

SCENARIO(start_receive)
{
    int mine[2];
    MPI_Irecv(mine, 2, MPI_INT, other, 0, WORLD, &request);
    if (is_mended)
        MPI_Send(numbers, 2, MPI_INT, other, 0, WORLD);
    wait_if(is_mended);
}

SCENARIO(returned_receive)
{
    start_receive();
    wait_if(true);
}

SCENARIO(put_from_stack)
{
    int mine = rank;
    MPI_Put(&mine, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    if (is_mended)
        MPI_Win_flush_local(other, window);
}

SCENARIO(returned_put)
{
    MPI_Win_lock_all(0, window);
    put_from_stack();
    MPI_Win_unlock_all(window);
}

SCENARIO(start_send)
{
    MPI_Isend(numbers, 8, MPI_INT, other, 0, WORLD, &request);
    receive();
}

SCENARIO(clear_numbers)
{
    numbers[1] = 0;
    numbers[5] = 0;
    memset(numbers, 0, sizeof numbers);
    seen = 0;
}

SCENARIO(callers)
{
    for (int round = 0; round < 2; round++) {
        start_send(); /* earlier_caller */
        wait_if(is_mended || !round);
        clear_numbers(); /* later_caller */
    }
    wait_if(true);
}

static void *store_one(void *variable)
{
    *(int *)variable = 1;
    return NULL;
}

SCENARIO(thread)
{
    int value = 0;
    pthread_t storer;
    pthread_create(&storer, NULL, store_one, &value);
    if (is_mended)
        pthread_join(storer, NULL);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (!is_mended)
        pthread_join(storer, NULL);
}

SCENARIO(fence)
{
    MPI_Win_fence(0, window);
    MPI_Put(numbers, 2, MPI_INT, other, 2, 2, MPI_INT, window);
    shown[is_mended ? 4 : 3] = 1;
    MPI_Win_fence(0, window);
}

SCENARIO(shared_locks)
{
    MPI_Win_lock(is_mended ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
    MPI_Put(numbers, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
}

SCENARIO(request_put)
{
    MPI_Win_lock_all(0, window);
    MPI_Rput(numbers, 1, MPI_INT, other, 0, 1, MPI_INT, window, &request);
    wait_if(true);
    numbers[0] = 1;
    if (is_mended)
        MPI_Win_flush(other, window);
    MPI_Barrier(WORLD);
    MPI_Win_sync(window);
    seen = shown[0];
    MPI_Win_unlock_all(window);
}

SCENARIO(exposure)
{
    MPI_Group all, partner;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &other, &partner);
    for (int round = 0; round < 2; round++) {
        MPI_Win_post(partner, 0, window);
        MPI_Win_start(partner, 0, window);
        MPI_Put(numbers, 2, MPI_INT, other, 0, 2, MPI_INT, window);
        MPI_Win_complete(window);
        numbers[0]++;
        if (!is_mended) {
            MPI_Barrier(WORLD);
            seen = shown[1];
        }
        MPI_Win_wait(window);
        shown[1]++;
    }
    MPI_Group_free(&partner);
    MPI_Group_free(&all);
}

static void accumulate(MPI_Datatype type, MPI_Op op)
{
    static float real;
    MPI_Win_fence(0, window);
    MPI_Accumulate(type == MPI_FLOAT ? (void *)&real : numbers, 1, type, 0, 0, 1, type, op, window);
    MPI_Win_fence(0, window);
}

SCENARIO(false_nostore)
{
    MPI_Win_fence(0, window);
    MPI_Put(numbers, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    seen = shown[1];
    MPI_Win_fence(MPI_MODE_NOSTORE, window);
    shown[5] = 1;
    MPI_Win_fence(is_mended ? 0 : MPI_MODE_NOSTORE, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    shown[4] = 1;
    MPI_Win_unlock(rank, window);
    MPI_Win_fence(MPI_MODE_NOSTORE, window);
}

SCENARIO(operations)
{
    accumulate(MPI_INT, rank || is_mended ? MPI_SUM : MPI_MAX);
}

SCENARIO(types)
{
    accumulate(rank || is_mended ? MPI_INT : MPI_FLOAT, MPI_SUM);
}

/* The flag's owner also resets it, knowing only that it has arrived. */
static void hand_over(bool polls_with_loads)
{
    int flag = !rank;
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        MPI_Put(numbers, 2, MPI_INT, 1, 2, 2, MPI_INT, window);
        if (is_mended)
            MPI_Win_flush(1, window);
        if (polls_with_loads)
            MPI_Put(&flag, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        else
            MPI_Accumulate(&flag, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, window);
    } else {
        while (!flag && !polls_with_loads) {
            MPI_Fetch_and_op(NULL, &flag, MPI_INT, 1, 0, MPI_NO_OP, window);
            MPI_Win_flush(1, window);
        }
        while (!shown[0])
            MPI_Win_sync(window);
        MPI_Win_sync(window);
        shown[0] = 0;
        seen = shown[2];
    }
    MPI_Win_unlock_all(window);
}

SCENARIO(fetched_flag)
{
    hand_over(false);
}

SCENARIO(polled_flag)
{
    hand_over(true);
}

static __attribute__((noinline, no_sanitize_thread)) void await_unseen(void)
{
    while (!*(volatile int *)shown)
        MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
}

/* A lock is handed over, and its new holder counts in the same word. */
SCENARIO(counted_flag)
{
    int one = 1;
    MPI_Win_lock_all(0, window);
    if (rank == 1 && is_mended) {
        await_unseen();
        MPI_Win_sync(window);
    }
    MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, rank ? MPI_SUM : MPI_REPLACE, window);
    MPI_Win_unlock_all(window);
}

/* The flag is there at the first load, so the job never calls MPI_Win_sync. */
SCENARIO(early_flag)
{
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        int flag = 1;
        MPI_Put(&flag, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_flush(1, window);
    } else {
        await_unseen();
        if (!is_mended)
            seen = shown[0];
        while (is_mended && !*(volatile int *)shown) {
            seen = 0;
            MPI_Win_sync(window);
        }
    }
    MPI_Win_unlock_all(window);
}

SCENARIO(shared_window)
{
    int *own;
    MPI_Win shared;
    MPI_Win_allocate_shared(sizeof *own, 1, MPI_INFO_NULL, WORLD, &own, &shared);
    *own = rank;
    if (is_mended)
        MPI_Win_fence(0, shared);
    seen = own[other - rank];
    MPI_Win_free(&shared);
}

SCENARIO(freed_window)
{
    MPI_Win own;
    int *block = calloc(8, sizeof *block);
    MPI_Win_create(block, sizeof numbers, sizeof *block, MPI_INFO_NULL, WORLD, &own);
    if (!is_mended)
        free(block);
    MPI_Win_fence(0, own);
    MPI_Get(numbers, 1, MPI_INT, other, 5, 1, MPI_INT, own);
    MPI_Win_fence(0, own);
    MPI_Win_free(&own);
    if (is_mended)
        free(block);
}

static void put_into(MPI_Win own)
{
    MPI_Win_fence(0, own);
    MPI_Put(numbers, 1, MPI_INT, other, 0, 1, MPI_INT, own);
    MPI_Win_fence(0, own);
}

static __attribute__((noinline)) void expose_local(MPI_Win *own)
{
    int mine[2] = {0};
    MPI_Win_create(mine, sizeof mine, 1, MPI_INFO_NULL, WORLD, own);
    put_into(*own);
    if (is_mended)
        MPI_Win_free(own);
}

SCENARIO(returned_window)
{
    MPI_Win own;
    expose_local(&own);
    if (own != MPI_WIN_NULL)
        put_into(own);
}

SCENARIO(window_freed_late)
{
    MPI_Win own;
    expose_local(&own);
    if (own != MPI_WIN_NULL)
        MPI_Win_free(&own);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"send_reused", send_reused},
        {"packed_early", packed_early},
        {"reduced_early", reduced_early},
        {"persistent", persistent},
        {"gap_in_datatype", gap_in_datatype},
        {"open_boundary", open_boundary},
        {"reduction", reduction},
        {"freed_buffer", freed_buffer},
        {"returned_receive", returned_receive},
        {"returned_put", returned_put},
        {"callers", callers},
        {"thread", thread},
        {"fence", fence},
        {"shared_locks", shared_locks},
        {"request_put", request_put},
        {"exposure", exposure},
        {"false_nostore", false_nostore},
        {"operations", operations},
        {"types", types},
        {"fetched_flag", fetched_flag},
        {"polled_flag", polled_flag},
        {"counted_flag", counted_flag},
        {"early_flag", early_flag},
        {"shared_window", shared_window},
        {"returned_window", returned_window},
        {"window_freed_late", window_freed_late},
        {"freed_window", freed_window},
    };
    is_mended = argc > 2;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    MPI_Win_allocate(sizeof numbers, sizeof(int), MPI_INFO_NULL, WORLD, &shown, &window);
    memset(shown, 0, sizeof numbers);
    MPI_Barrier(WORLD);
    for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++)
        if (!strcmp(argv[1], scenarios[index].name))
            scenarios[index].run();
    MPI_Win_free(&window);
    return MPI_Finalize();
}
