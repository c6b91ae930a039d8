/* A five-point stencil on a grid that is cut into bands of rows, with a halo exchange each step.
 * Each step adds 1 to the mean of the neighbours, so a plane stays a plane. */
#include "program.h"

enum { SIDE = 1024 };

static double plane(int row, int column, int step)
{
    return 2.0 * row + column + step;
}

/* Rows 0 and rows + 1 are the halos, or the grid's edge. */
static void relax(double *restrict next, const double *restrict grid, int rows)
{
    for (int row = 1; row <= rows; row++) {
        const double *in = grid + row * SIDE;
        double *out = next + row * SIDE;
        out[0] = in[0] + 1;
        for (int column = 1; column < SIDE - 1; column++)
            out[column] =
                1 + (in[column - 1] + in[column + 1] + in[column - SIDE] + in[column + SIDE]) / 4;
        out[SIDE - 1] = in[SIDE - 1] + 1;
    }
}

static void fill_row(double *row, int number, int step)
{
    for (int column = 0; column < SIDE; column++)
        row[column] = plane(number, column, step);
}

int main(int argc, char **argv)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes(), steps = repetitions(argc, argv, 200);
    int rows = (SIDE + npes - 1) / npes, above = me * rows;
    size_t cells = (size_t)(rows + 2) * SIDE;
    double *grid = shmem_malloc(cells * sizeof *grid), *next = shmem_malloc(cells * sizeof *next);
    for (int row = 0; row < rows + 2; row++) {
        fill_row(grid + row * SIDE, above + row, 0);
        fill_row(next + row * SIDE, above + row, 0);
    }

    double start = time_together();
    for (int step = 1; step <= steps; step++) {
        relax(next, grid, rows);
        if (me > 0)
            shmem_double_put(next + (rows + 1) * SIDE, next + SIDE, SIDE, me - 1);
        else
            fill_row(next, 0, step);
        if (me < npes - 1)
            shmem_double_put(next, next + rows * SIDE, SIDE, me + 1);
        else
            fill_row(next + (rows + 1) * SIDE, above + rows + 1, step);
        shmem_barrier_all();
        double *spare = grid;
        grid = next;
        next = spare;
    }
    double elapsed = time_together() - start;

    long errors = 0;
    for (int row = 1; row <= rows; row++)
        for (int column = 0; column < SIDE; column++)
            errors += grid[row * SIDE + column] != plane(above + row, column, steps);
    return conclude("stencil", elapsed, errors);
}
