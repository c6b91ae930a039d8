/* Each rank writes its columns of two datasets collectively, one of them chunked and compressed,
 * and reads another rank's back. */
#define H5_HAVE_PARALLEL 1 /* as its header says, but not the serial one that clang-tidy reads */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 300, COLUMNS = 7 };

static const char *const names[] = {"contiguous", "compressed"};
static int rank, size;

static int value_at(int row, int column)
{
    return row * 10000 + column;
}

/* The owner has every size-th column. */
static herr_t transfer(hid_t set, int owner, int values[ROWS][COLUMNS], int is_write)
{
    hsize_t shape[] = {ROWS, COLUMNS};
    hid_t memory = H5Screate_simple(2, shape, NULL), space = H5Dget_space(set);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, (hsize_t)owner},
                        (hsize_t[]){1, (hsize_t)size}, shape, NULL);
    hid_t together = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE);
    herr_t error = is_write ? H5Dwrite(set, H5T_NATIVE_INT, memory, space, together, values)
                            : H5Dread(set, H5T_NATIVE_INT, memory, space, together, values);
    H5D_mpio_actual_io_mode_t mode;
    H5Pget_mpio_actual_io_mode(together, &mode);
    error |= mode == H5D_MPIO_NO_COLLECTIVE;
    return error | H5Pclose(together) | H5Sclose(space) | H5Sclose(memory) | H5Dclose(set);
}

static herr_t write_file(const char *path, hid_t access)
{
    int values[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            values[row][column] = value_at(row, column * size + rank);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS * (hsize_t)size}, NULL);
    hid_t layouts[] = {H5P_DEFAULT, H5Pcreate(H5P_DATASET_CREATE)};
    herr_t error = H5Pset_chunk(layouts[1], 2, (hsize_t[]){64, 5}) | H5Pset_deflate(layouts[1], 1);
    for (int index = 0; index < 2; index++)
        error |= transfer(H5Dcreate2(file, names[index], H5T_NATIVE_INT, space, H5P_DEFAULT,
                                     layouts[index], H5P_DEFAULT),
                          rank, values, 1);
    return error | H5Pclose(layouts[1]) | H5Sclose(space) | H5Fclose(file);
}

static herr_t check_file(const char *path, hid_t access)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    int owner = (rank + 1) % size;
    herr_t error = 0;
    for (int index = 0; index < 2; index++) {
        int values[ROWS][COLUMNS] = {{0}};
        error |= transfer(H5Dopen2(file, names[index], H5P_DEFAULT), owner, values, 0);
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++)
                error |= values[row][column] != value_at(row, column * size + owner);
    }
    return error | H5Fclose(file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) || write_file(argv[1], access) ||
        check_file(argv[1], access) || H5Pclose(access))
        MPI_Abort(MPI_COMM_WORLD, 1);
    if (rank == 0)
        printf("ok on %d ranks\n", size);
    return MPI_Finalize();
}
