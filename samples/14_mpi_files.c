/* All ranks write one matrix to one file. Each holds some columns, which are scattered there, so
 * each sets a view of its own columns and all write together. Then each reads a row back. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 6, OWN_COLUMNS = 2 };

static int value_at(int row, int column)
{
    return 1000 * row + column;
}

static void write_own_columns(MPI_File file, int rank, int columns)
{
    int own[ROWS][OWN_COLUMNS], first = rank * OWN_COLUMNS;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < OWN_COLUMNS; column++)
            own[row][column] = value_at(row, first + column);

    /* Through this view, the file seems to hold nothing but the rank's columns. */
    MPI_Datatype part;
    MPI_Type_create_subarray(2, (int[]){ROWS, columns}, (int[]){ROWS, OWN_COLUMNS},
                             (int[]){0, first}, MPI_ORDER_C, MPI_INT, &part);
    MPI_Type_commit(&part);
    MPI_File_set_view(file, 0, MPI_INT, part, "native", MPI_INFO_NULL);
    MPI_Type_free(&part);

    /* The library merges the ranks' small pieces. MPI_File_write would write each on its own. */
    MPI_File_write_all(file, own, ROWS * OWN_COLUMNS, MPI_INT, MPI_STATUS_IGNORE);
}

static int count_errors_in_row(MPI_File file, int row, int columns)
{
    int errors = 0, *values = calloc((size_t)columns, sizeof *values);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    /* An offset counts the view's elements, not bytes. */
    MPI_File_read_at(file, (MPI_Offset)row * columns, values, columns, MPI_INT, MPI_STATUS_IGNORE);
    for (int column = 0; column < columns; column++)
        errors += values[column] != value_at(row, column);
    free(values);
    return errors;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* Unlike the rest of MPI, file routines return their errors unless told otherwise. */
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    char name[FILENAME_MAX];
    snprintf(name, sizeof name, "%s.data", argv[0]);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    write_own_columns(file, rank, size * OWN_COLUMNS);

    /* To read what others wrote: they flush it, all wait, and the reader drops what it cached. */
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    int errors = count_errors_in_row(file, rank % ROWS, size * OWN_COLUMNS);
    MPI_File_close(&file);

    MPI_Allreduce(MPI_IN_PLACE, &errors, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("files: %s\n", errors ? "WRONG" : "ok");
    MPI_Finalize();
    return errors != 0;
}
