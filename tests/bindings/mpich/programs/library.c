/* A library without debug information, and with -DUSER a program that uses it. The argument says
 * what the program does. */
#include <mpi.h>
#include <string.h>

void meet(int rank);
void write_first_word(MPI_File file);

#ifdef USER
int main(int argc, char **argv)
{
    int rank;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "mismatch") == 0)
        meet(rank); /* mismatch */
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int turn = 0; turn < 2; turn++) {
        if (turn == rank)
            write_first_word(file); /* race */
        if (strcmp(argv[1], "ordered") == 0)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
#else
void meet(int rank)
{
    if (rank)
        MPI_Barrier(MPI_COMM_WORLD);
    else
        MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void write_first_word(MPI_File file)
{
    MPI_File_write_at(file, 0, &(int){1}, 1, MPI_INT, MPI_STATUS_IGNORE);
}
#endif
