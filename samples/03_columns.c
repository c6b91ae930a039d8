/* Strided transfers. A column of a C matrix is not contiguous: its elements lie a whole row apart.
 * shmem_iget32 fetches one in a single call. Here each PE holds a block of a wide matrix, and fills
 * its two outer columns from its neighbours' edges, as a stencil code does. */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>

enum { ROWS = 4, OWN_COLUMNS = 3, WIDTH = OWN_COLUMNS + 2 };

/* Columns 1 to OWN_COLUMNS are this PE's. The first and the last are copies of its neighbours'. */
static int32_t block[ROWS][WIDTH];

static int32_t value_at(int pe, int row, int column)
{
    return 100 * pe + 10 * row + column;
}

static void print_block(int left, int right)
{
    printf("PE 0's block, between a column from PE %d and one from PE %d:\n", left, right);
    for (int row = 0; row < ROWS; row++) {
        printf("%5d |", block[row][0]);
        for (int column = 1; column <= OWN_COLUMNS; column++)
            printf("%4d", block[row][column]);
        printf(" |%5d\n", block[row][WIDTH - 1]);
    }
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    int left = (me + npes - 1) % npes, right = (me + 1) % npes;

    for (int row = 0; row < ROWS; row++)
        for (int column = 1; column <= OWN_COLUMNS; column++)
            block[row][column] = value_at(me, row, column);
    shmem_barrier_all(); /* the neighbours' columns are ready */

    /* Destination, source, their two strides, the count and the PE. Strides count elements. */
    shmem_iget32(&block[0][0], &block[0][OWN_COLUMNS], WIDTH, WIDTH, ROWS, left);
    shmem_iget32(&block[0][WIDTH - 1], &block[0][1], WIDTH, WIDTH, ROWS, right);

    int errors = 0;
    for (int row = 0; row < ROWS; row++)
        errors += block[row][0] != value_at(left, row, OWN_COLUMNS) ||
                  block[row][WIDTH - 1] != value_at(right, row, 1);
    if (errors) {
        printf("columns: WRONG on PE %d\n", me);
    } else if (me == 0) {
        print_block(left, right);
        printf("columns: ok\n");
    }

    shmem_finalize();
    return errors != 0;
}
