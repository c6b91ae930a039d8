/* Transposes a matrix that is cut into bands of rows: each PE gets a tile from every PE, row by
 * row, and turns it over. */
#include "program.h"

enum { LEAST_SIDE = 1024 };

static void fetch_transposed(double *to, const double *from, double *tile, int band, int side)
{
    int me = shmem_my_pe(), npes = shmem_n_pes();
    for (int turn = 0; turn < npes; turn++) {
        int pe = (me + turn) % npes;
        for (int row = 0; row < band; row++)
            shmem_double_get(tile + row * band, from + row * side + me * band, (size_t)band, pe);
        for (int row = 0; row < band; row++)
            for (int column = 0; column < band; column++)
                to[row * side + pe * band + column] = tile[column * band + row];
    }
}

int main(int argc, char **argv)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes(), rounds = repetitions(argc, argv, 21);
    int band = (LEAST_SIDE + npes - 1) / npes, side = band * npes;
    size_t cells = (size_t)band * (size_t)side;
    double *matrix = shmem_malloc(cells * sizeof *matrix);
    double *other = shmem_malloc(cells * sizeof *other);
    double *tile = malloc((size_t)band * (size_t)band * sizeof *tile);
    for (int cell = 0; cell < band * side; cell++)
        matrix[cell] = other[cell] = me * band * side + cell;

    double start = time_together();
    for (int round = 0; round < rounds; round++) {
        fetch_transposed(other, matrix, tile, band, side);
        shmem_barrier_all();
        double *spare = matrix;
        matrix = other;
        other = spare;
    }
    double elapsed = time_together() - start;

    long errors = 0;
    for (int cell = 0; cell < band * side; cell++) {
        int row = me * band + cell / side, column = cell % side;
        errors += matrix[cell] != (rounds % 2 ? column * side + row : row * side + column);
    }
    free(tile);
    return conclude("transpose", elapsed, errors);
}
