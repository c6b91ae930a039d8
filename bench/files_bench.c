/* Collective accesses through interleaved views.
 *
 *   mpicc -O2 files_bench.c -o files_bench && mpiexec -n 2 ./files_bench [ROW...]
 *
 * Prints "row nanoseconds-per-call", the median of five calls. Each call covers a file of 16 MiB
 * beside the program, in which the ranks take turns with pieces of the row's size in bytes.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_BYTES = 16 << 20, CALLS = 5 };

static const struct row {
    const char *name;
    int writes, piece;
} rows[] = {
    {"write_all_8", 1, 8},
    {"write_all_1k", 1, 1024},
    {"write_all_64k", 1, 65536},
    {"read_all_1k", 0, 1024},
};

static int me, size;

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void take_turns(MPI_File file, int piece, int pieces)
{
    MPI_Datatype own;
    MPI_Type_vector(pieces, piece, piece * size, MPI_BYTE, &own);
    MPI_Type_commit(&own);
    MPI_File_set_view(file, (MPI_Offset)me * piece, MPI_BYTE, own, "native", MPI_INFO_NULL);
    MPI_Type_free(&own);
}

/* A fast wrong answer is no result. */
static int file_is_wrong(MPI_File file, int piece, int bytes)
{
    char *all = calloc(FILE_BYTES, 1);
    int wrong = 0;
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read_at(file, 0, all, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    for (int index = 0; index < bytes; index++)
        wrong |= all[index] != (char)(index / piece % size + 1);
    free(all);
    return wrong;
}

static void measure(const struct row *row, const char *name)
{
    int pieces = FILE_BYTES / size / row->piece, bytes = pieces * row->piece;
    char *own = memset(malloc((size_t)bytes), me + 1, (size_t)bytes);
    double seconds[CALLS];
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    take_turns(file, row->piece, pieces);
    MPI_File_write_at_all(file, 0, own, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    if (!row->writes)
        memset(own, 0, (size_t)bytes);
    for (int call = 0; call < CALLS; call++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        if (row->writes)
            MPI_File_write_at_all(file, 0, own, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
        else
            MPI_File_read_at_all(file, 0, own, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[call] = MPI_Wtime() - start;
    }
    if (file_is_wrong(file, row->piece, bytes * size) || own[bytes - 1] != (char)(me + 1)) {
        fprintf(stderr, "%s: wrong result on rank %d\n", row->name, me);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_File_close(&file);
    free(own);
    qsort(seconds, CALLS, sizeof *seconds, ascending);
    if (me == 0)
        printf("%-14s %14.1f\n", row->name, 1e9 * seconds[CALLS / 2]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    char name[FILENAME_MAX];
    snprintf(name, sizeof name, "%s.data", argv[0]);
    for (size_t r = 0; r < sizeof rows / sizeof *rows; r++) {
        int wanted = argc == 1;
        for (int a = 1; a < argc; a++)
            wanted |= strcmp(rows[r].name, argv[a]) == 0;
        if (wanted)
            measure(&rows[r], name);
    }
    MPI_Finalize();
    return 0;
}
