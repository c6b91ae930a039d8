/* Programs whose schedules can be counted by hand, and some that fail in few. */
#include <mpi.h>
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define MUST(condition) ((condition) ? (void)0 : exit(3))

static int me, npes, box, counter, flag, flags[8], tickets[8], columns[4][8];
static long lock;
static uint64_t signal_word;

static void barriers(void)
{
    for (int step = 0; step < 20; step++) {
        shmem_int_p(&box, step, (me + 1) % npes);
        shmem_int_iput(&columns[0][me % 8], (int[4]){0}, 8, 1, 4, me / 8);
        shmem_barrier_all();
        MUST(box == step);
        shmem_free(shmem_malloc(8));
    }
}

static void histogram(void)
{
    for (int turn = 0; turn < 100; turn++)
        shmem_int_atomic_add(&counter, 1, turn % npes);
    shmem_int_atomic_inc(&box, 0);
    if (me == 0)
        shmem_int_wait_until(&box, SHMEM_CMP_EQ, npes);
}

static void handover(void)
{
    for (uint64_t turn = 1; turn <= 10; turn++) {
        if (me || turn > 1)
            shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, turn - !me);
        shmem_int_put_signal(&box, (int[]){me}, 1, &signal_word, 1, SHMEM_SIGNAL_ADD,
                             (me + 1) % npes);
    }
}

static void draw_ticket(void)
{
    shmem_int_atomic_fetch_inc(&counter, 0);
}

static void take_lock(void)
{
    shmem_set_lock(&lock);
    shmem_int_p(&box, shmem_int_g(&box, 0) + 1, 0);
    shmem_clear_lock(&lock);
}

static void spin_lock(void)
{
    while (shmem_int_atomic_compare_swap(&flag, 0, 1, 0))
        continue;
    shmem_int_p(&box, shmem_int_g(&box, 0) + 1, 0);
    shmem_quiet();
    shmem_int_atomic_set(&flag, 0, 0);
}

static void elect(void)
{
    shmem_int_atomic_compare_swap(&flag, 0, me + 1, 0);
}

static void any_flag(void)
{
    int seen[8] = {1};
    if (me)
        shmem_int_atomic_set(&flags[me], 1, 0);
    for (int heard = 1; me == 0 && heard < npes; heard++)
        seen[shmem_int_wait_until_any(flags, (size_t)npes, seen, SHMEM_CMP_EQ, 1)] = 1;
}

static void wildcards(void)
{
    if (me)
        MPI_Send(&me, 1, MPI_INT, 0, 0, WORLD);
    for (int heard = 1; me == 0 && heard < npes; heard++)
        MPI_Recv(&box, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

static void matched_probes(void)
{
    MPI_Message message;
    if (me)
        MPI_Send(&me, 1, MPI_INT, 0, 0, WORLD);
    for (int heard = 1; me == 0 && heard < npes; heard++) {
        MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&box, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    }
}

static void some_requests(void)
{
    MPI_Request requests[8];
    int indices[8], count;
    if (me)
        MPI_Send(&me, 1, MPI_INT, 0, 0, WORLD);
    for (int from = 1; me == 0 && from < npes; from++)
        MPI_Irecv(&tickets[from], 1, MPI_INT, from, 0, WORLD, &requests[from - 1]);
    for (int left = npes - 1; me == 0 && left; left -= count)
        MPI_Waitsome(npes - 1, requests, &count, indices, MPI_STATUSES_IGNORE);
}

static MPI_Win new_window(void)
{
    int *memory;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    *memory = 0;
    MPI_Barrier(WORLD);
    return window;
}

static void window_lock(void)
{
    MPI_Win window = new_window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(&me, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

static void window_tickets(void)
{
    MPI_Win window = new_window();
    MPI_Win_lock_all(0, window);
    MPI_Fetch_and_op(&(int){1}, &box, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void window_poll(bool is_set)
{
    MPI_Win window = new_window();
    for (int seen = 0; me == 0 && !seen;) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
    }
    if (me == 1 && is_set) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Put(&me, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
}

static void poll_under_lock(void)
{
    window_poll(true);
}

static void poll_under_lock_in_vain(void)
{
    window_poll(false);
}

static void fetch_in_vain(void)
{
    MPI_Win window = new_window();
    MPI_Win_lock_all(0, window);
    for (int seen = 0; me == 0 && !seen; MPI_Win_flush(1, window))
        MPI_Fetch_and_op(NULL, &seen, MPI_INT, 1, 0, MPI_NO_OP, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void polling(void)
{
    if (me == 0)
        shmem_int_atomic_set(&flag, 1, 1);
    while (me == 1 && !shmem_int_test(&flag, SHMEM_CMP_EQ, 1))
        usleep(100);
}

static void poll_in_vain(void)
{
    while (me == 1 && !shmem_int_test(&flag, SHMEM_CMP_EQ, 1))
        continue;
}

static void give_up_after(int *tries, int most)
{
    if (me == 0)
        shmem_int_atomic_set(&flag, 1, 1);
    while (me == 1 && !shmem_int_test(&flag, SHMEM_CMP_EQ, 1))
        MUST(++*tries != most);
}

static void three_tries(void)
{
    give_up_after(&counter, 3);
}

static void many_tries(void)
{
    give_up_after(calloc(1, sizeof(int)), 500); // NOLINT(clang-analyzer-unix.Malloc)
}

static void counted_tries(void)
{
    give_up_after(&counter, -1);
}

/* Nothing will come, but the loop ends by itself. */
static void give_up_in_peace(void)
{
    static _Thread_local volatile int tries;
    while (!shmem_int_test(&flag, SHMEM_CMP_EQ, 1) && ++tries < 100)
        continue;
}

static void two_sets(void)
{
    if (me == 0) {
        shmem_int_atomic_set(&box, 1, 1); /* first set */
        shmem_int_atomic_set(&box, 2, 1); /* second set */
    }
    shmem_barrier_all();
    MUST(me != 1 || box == 2);
}

static void missing_fence(void)
{
    if (me == 0) {
        shmem_int_p(&box, 42, 1);
        shmem_int_p(&flag, 1, 1);
    } else if (me == 1) {
        shmem_int_wait_until(&flag, SHMEM_CMP_EQ, 1);
        MUST(box == 42);
    }
}

static void needle(void)
{
    shmem_int_p(&tickets[me], shmem_int_atomic_fetch_inc(&counter, 0), 0);
    shmem_barrier_all();
    MUST(me || memcmp(tickets, (int[]){2, 0, 3, 1}, 4 * sizeof(int)) != 0);
}

/* PE 2's message can come first only if PE 0's first send is buffered. */
static int first_of_two(void)
{
    int first = 0;
    if (me == 0) {
        MPI_Send(&me, 1, MPI_INT, 1, 0, WORLD);
        MPI_Send(&me, 1, MPI_INT, 2, 0, WORLD);
    } else if (me == 1) {
        MPI_Recv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&box, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (me == 2) {
        MPI_Recv(&box, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&me, 1, MPI_INT, 1, 0, WORLD);
    }
    return first;
}

static void buffered_match(void)
{
    MUST(first_of_two() == 0);
}

/* One send must be buffered to get there, and another not. */
static void mixed_buffering(void)
{
    int first = first_of_two();
    MPI_Bcast(&first, 1, MPI_INT, 1, WORLD);
    if (first == 2 && me < 2) {
        MPI_Send(&me, 1, MPI_INT, !me, 0, WORLD);
        MPI_Recv(&box, 1, MPI_INT, !me, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* The standard's own example of a broadcast that does not synchronize. */
static void early_broadcast(void)
{
    if (me == 1)
        MPI_Recv(&box, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (me == 2)
        MPI_Send(&me, 1, MPI_INT, 1, 0, WORLD);
    MPI_Bcast(&flag, 1, MPI_INT, 0, WORLD);
    if (me == 0)
        MPI_Send(&me, 1, MPI_INT, 1, 0, WORLD);
    if (me == 1)
        MPI_Recv(&box, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
}

/* It has another call for each run, by a count that outlasts them. */
static void forgetful(void)
{
    if (me == 0 && write(9, "x", 1) == 1 && lseek(9, 0, SEEK_CUR) > 1)
        shmem_int_atomic_fetch(&box, 0);
    draw_ticket();
}

/* Each run must get the same three, or the search would find it making other calls. */
static void surroundings(void)
{
    char line[80] = "";
    if (me == 0)
        MUST(fgets(line, sizeof line, stdin));
    struct timeval now;
    gettimeofday(&now, NULL);
    MUST(kill(getpid(), 0) == 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", getpid());
    MUST(access(path, R_OK) == 0);
    printf("%ld %ld %d %s\n", (long)time(NULL), now.tv_usec, getpid(), line);
    int ticket = shmem_int_atomic_fetch_inc(&counter, 0);
    MUST(*line != '!' || ticket != 1);
}

/* Runs at the same time would read each other's. */
static void scratch_file(void)
{
    int ticket = shmem_int_atomic_fetch_inc(&counter, 0), read_back = -1;
    char name[16];
    snprintf(name, sizeof name, "ticket%d", me);
    FILE *file = fopen(name, "w+");
    fwrite(&ticket, sizeof ticket, 1, file);
    fflush(file);
    shmem_barrier_all();
    rewind(file);
    MUST(fread(&read_back, sizeof read_back, 1, file) == 1 && read_back == ticket);
    fclose(file);
}

/* The search would get to the first round only after all orders of the later ones. */
static void early_bug(void)
{
    int first = shmem_int_atomic_fetch_inc(&counter, 0);
    for (int round = 0; round < 8; round++) {
        shmem_barrier_all();
        shmem_int_atomic_fetch_inc(&box, 0);
    }
    MUST(me != npes - 1 || first != 0);
}

static void global_exit(void)
{
    if (shmem_int_atomic_fetch_inc(&counter, 0) == npes - 1)
        shmem_global_exit(0);
    shmem_int_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static void cancel(void)
{
    MPI_Request request;
    MPI_Status status;
    if (me == 1) {
        MPI_Send(&me, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(&box, 1, MPI_INT, 1, 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    if (flag)
        MPI_Recv(&box, 1, MPI_INT, 1, 0, WORLD, &status);
    MUST(box == 1);
}

static void shared_file(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_write_shared(file, &me, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, 100 + 4 * me, &me, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.*)
    MPI_File_close(&file);
}

#define SCENE(name) \
    {               \
#name, name \
    }

int main(int argc, char **argv)
{
    /* clang-format off */
    static const struct { const char *name; void (*play)(void); } scenes[] = {
        SCENE(barriers), SCENE(histogram), SCENE(handover), SCENE(draw_ticket), SCENE(take_lock),
        SCENE(spin_lock), SCENE(elect), SCENE(any_flag), SCENE(wildcards), SCENE(matched_probes),
        SCENE(some_requests), SCENE(window_lock), SCENE(window_tickets), SCENE(poll_under_lock),
        SCENE(poll_under_lock_in_vain), SCENE(fetch_in_vain), SCENE(polling), SCENE(poll_in_vain),
        SCENE(three_tries), SCENE(many_tries), SCENE(counted_tries), SCENE(give_up_in_peace),
        SCENE(two_sets), SCENE(missing_fence), SCENE(needle), SCENE(buffered_match),
        SCENE(mixed_buffering), SCENE(early_broadcast), SCENE(threads), SCENE(forgetful),
        SCENE(surroundings), SCENE(scratch_file), SCENE(early_bug), SCENE(global_exit),
        SCENE(cancel), SCENE(shared_file)};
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
