/* A loop of gets against one strided get. PE 0 fetches a column of the last PE's matrix in three
 * ways. A blocking get is a round trip however little it moves, so the count of calls decides. */
#define _POSIX_C_SOURCE 200809L
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { ROWS = 4096, WIDTH = 16 };

static int32_t matrix[ROWS][WIDTH], column[ROWS];

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void get_each(int pe)
{
    for (int row = 0; row < ROWS; row++)
        shmem_get32(&column[row], &matrix[row][3], 1, pe);
}

static void start_each(int pe)
{
    for (int row = 0; row < ROWS; row++)
        shmem_get32_nbi(&column[row], &matrix[row][3], 1, pe);
    shmem_quiet();
}

static void get_strided(int pe)
{
    shmem_iget32(column, &matrix[0][3], 1, WIDTH, ROWS, pe);
}

/* Returns the number of wrong elements. */
static int try_way(const char *name, void (*fetch)(int pe), int pe)
{
    double start = microseconds();
    fetch(pe);
    printf("%-22s %8.0f us\n", name, microseconds() - start);
    int errors = 0;
    for (int row = 0; row < ROWS; row++) {
        errors += column[row] != row + pe;
        column[row] = -1;
    }
    return errors;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), last = shmem_n_pes() - 1, errors = 0;
    for (int row = 0; row < ROWS; row++)
        matrix[row][3] = row + me;
    shmem_barrier_all();
    if (me == 0) {
        errors += try_way("4096 gets", get_each, last);
        errors += try_way("4096 nonblocking gets", start_each, last);
        errors += try_way("one shmem_iget32", get_strided, last);
        printf("column: %s\n", errors ? "WRONG" : "ok");
    }
    shmem_finalize();
    return errors != 0;
}
