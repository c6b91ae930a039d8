/* Heat spreading over a plate: a 2-D stencil. Each PE owns a band of rows. A cell's next value
 * depends on its four neighbours, so above and below its band a PE keeps a halo: a copy of the
 * nearest row of the next PE, which that PE puts there after every step. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 8, COLUMNS = 64, STEPS = 20 }; /* ROWS on each PE */

typedef double row[COLUMNS];

/* One step reads one band and writes the other. Rows 0 and ROWS + 1 are the halos. */
static row bands[2][ROWS + 2];

/* The left edge is hot, and more so further down. The other edges stay at 0. */
static void heat_edge(row *plate, int rows, int first_row)
{
    for (int r = 1; r <= rows; r++)
        plate[r][0] = 100.0 + first_row + r;
}

static void relax(row *next, row *now, int rows)
{
    for (int r = 1; r <= rows; r++) {
        next[r][0] = now[r][0];
        for (int c = 1; c < COLUMNS - 1; c++)
            next[r][c] = (now[r - 1][c] + now[r + 1][c] + now[r][c - 1] + now[r][c + 1]) / 4;
    }
}

static void send_halos(row *band, int me, int npes)
{
    if (me > 0)
        shmem_double_put(band[ROWS + 1], band[1], COLUMNS, me - 1);
    if (me < npes - 1)
        shmem_double_put(band[0], band[ROWS], COLUMNS, me + 1);
}

/* Solves the whole plate alone, and counts the cells where the PEs got something else. */
static int count_errors(int npes)
{
    int rows = ROWS * npes, errors = 0;
    row *plates[2] = {calloc((size_t)rows + 2, sizeof(row)), calloc((size_t)rows + 2, sizeof(row))};
    heat_edge(plates[0], rows, 0);
    for (int step = 0; step < STEPS; step++)
        relax(plates[(step + 1) % 2], plates[step % 2], rows);

    double total = 0;
    for (int pe = 0; pe < npes; pe++) {
        row band[ROWS];
        shmem_getmem(band, bands[STEPS % 2] + 1, sizeof band, pe);
        for (int r = 0; r < ROWS; r++)
            for (int c = 0; c < COLUMNS; c++) {
                errors += band[r][c] != plates[STEPS % 2][1 + pe * ROWS + r][c];
                total += band[r][c];
            }
    }
    printf("mean temperature of %d x %d cells after %d steps: %.4f\n", rows, COLUMNS, STEPS,
           total / (rows * COLUMNS));
    free(plates[0]);
    free(plates[1]);
    return errors;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();

    heat_edge(bands[0], ROWS, me * ROWS);
    /* One barrier a step is enough: a PE that runs ahead writes the halos of the band that its
     * neighbours are not reading. */
    for (int step = 0; step < STEPS; step++) {
        send_halos(bands[step % 2], me, npes);
        shmem_barrier_all();
        relax(bands[(step + 1) % 2], bands[step % 2], ROWS);
    }
    shmem_barrier_all();

    int errors = 0;
    if (me == 0) {
        errors = count_errors(npes);
        printf("heat: %s\n", errors ? "WRONG" : "ok");
    }
    shmem_finalize();
    return errors != 0;
}
