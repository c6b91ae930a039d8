/* Jobs whose calls the tests of the trace know in advance. The first argument names one. A test
 * finds a line by the word in its comment. */
#include <fcntl.h>
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIDE = 8 };

static int matrix[SIDE][SIDE];
static long counter, flag, table[64];
static int me, npes, right, thread_id;

static void ring(void)
{
    long letter[100] = {0};
    int column[SIDE];
    long *inbox = shmem_malloc(sizeof letter);
    for (int round = 0; round < 3; round++) {
        shmem_long_put(inbox, letter, 100, right); /* PUT */
        shmem_barrier_all();
    }
    shmem_iget32(column, &matrix[0][3], 1, SIDE, SIDE, right); /* IGET */
    shmem_long_atomic_inc(&counter, 0);
    shmem_free(inbox);
}

static void loops(void)
{
    for (int index = 0; index < 64; index++)
        shmem_long_g(&table[index], right); /* NEIGHBOURS */
    for (int row = 0; row < SIDE; row++)
        shmem_int_g(&matrix[row][1], right); /* COLUMN */
    for (int index = 0; index < 64; index++)
        shmem_long_g(&table[index * index % 61], right); /* SCATTERED */
    for (int index = 0; index < 64; index++)
        shmem_long_g(&table[index], index % npes); /* MANY_PES */
    for (int index = 0; index < 64; index++) {
        shmem_long_p(&table[index], index, right); /* IN_STEP */
        shmem_barrier_all();
    }
    for (int index = 0; index < 2000; index++)
        shmem_long_test(&flag, SHMEM_CMP_EQ, 1); /* POLL */
    for (int index = 0; index < 2000; index++)
        shmem_long_g(&flag, right); /* SAME */
    for (int row = 0; row < SIDE; row++)
        shmem_int_put(&matrix[row][4], (int[2]){0}, 2, right); /* BLOCKS */
}

static int is_asleep(int pe)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", shmem_int_g(&thread_id, pe));
    FILE *file = fopen(path, "r");
    int is_told = file && fscanf(file, "%*[^)]) %c", &state) == 1;
    if (file)
        fclose(file);
    return is_told && state == 'S';
}

/* PE 2 dawdles only once the others sleep in the barrier, however busy the machine is. */
static void straggler(void)
{
    thread_id = (int)syscall(SYS_gettid);
    for (int round = 1; round <= 12; round++) {
        if (me == 2) {
            while (shmem_long_atomic_fetch(&counter, 2) < round * (npes - 1))
                usleep(1000);
            for (int pe = 0; pe < npes; pe++)
                while (pe != me && !is_asleep(pe))
                    usleep(1000);
            usleep(20000);
        } else {
            shmem_long_atomic_inc(&counter, 2);
        }
        shmem_barrier_all(); /* STRAGGLER */
    }
}

static void *put_ten_times(void *slot)
{
    for (int time = 0; time < 10; time++)
        shmem_long_p(slot, time, right);
    return NULL;
}

static void threads(void)
{
    for (int index = 0; index < 20; index++) {
        pthread_t thread;
        pthread_create(&thread, NULL, put_ten_times, &table[index]);
        pthread_join(thread, NULL);
    }
}

static void many(long calls)
{
    for (long call = 0; call < calls; call++) {
        shmem_long_p(&table[call % 64], call, (me + 1 + (int)(call % 3)) % npes);
        if (call % 10000 == 0)
            shmem_barrier_all();
    }
    shmem_barrier_all();
    struct rusage usage;
    if (me == 0 && getrusage(RUSAGE_SELF, &usage) == 0)
        printf("%ld KiB\n", usage.ru_maxrss);
}

static void fail_as(const char *how)
{
    shmem_long_p(&counter, 1, right);
    shmem_barrier_all();
    if (strcmp(how, "deadlock") == 0 && me == 1)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    for (int pe = 0; strcmp(how, "bad-pe") == 0 && me == 1; pe++)
        shmem_long_g(&table[0], pe);
    if (strcmp(how, "crash") == 0 && me == 1)
        abort();
    while (strcmp(how, "timeout") == 0)
        shmem_long_g(&flag, right);
    if (strcmp(how, "exit") == 0 && me == 1)
        shmem_global_exit(9);
}

/* As a daemon does. Its own file then has the numbers that were free. */
static void take_over_descriptors(const char *path)
{
    closefrom(STDERR_FILENO + 1);
    FILE *own = fopen(path, "w");
    fputs("mine\n", own);
    fflush(own);
    for (int copies = 0; copies < 16; copies++)
        fcntl(fileno(own), F_DUPFD, 0);
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    right = (me + 1) % npes;
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "ring") == 0)
        ring();
    else if (strcmp(name, "loops") == 0)
        loops();
    else if (strcmp(name, "straggler") == 0)
        straggler();
    else if (strcmp(name, "threads") == 0)
        threads();
    else if (strcmp(name, "many") == 0)
        many(atol(argv[2]));
    else if (strcmp(name, "fail") == 0)
        fail_as(argv[2]);
    else if (strcmp(name, "descriptors") == 0)
        take_over_descriptors(argv[2]);
    else if (strcmp(name, "linger") == 0 && puts("ready") >= 0 && fflush(stdout) == 0)
        sleep(60);
    else if (strcmp(name, "chatter") == 0)
        while (puts("line") >= 0)
            continue;
    else if (strcmp(name, "chdir") == 0 && chdir("/") == 0)
        puts("ran");
    shmem_finalize(); /* FINALIZE */
    return 0;
}
