/* Mistakes with files, and their near misses. The argument names one. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { WRITABLE = MPI_MODE_RDWR | MPI_MODE_CREATE };

static const char *scenario;
static int rank, values[4];
static MPI_File file;

static int is(const char *name)
{
    return strcmp(scenario, name) == 0;
}

static void hand_over(void)
{
    if (is("atomic"))
        MPI_File_set_atomicity(file, 1);
    if (rank == 0)
        MPI_File_write_at(file, 8, values, 2, MPI_INT, IGNORE);
    if (is("synced") || is("no_barrier") || is("one_sync"))
        MPI_File_sync(file);
    if (!is("no_barrier") && !is("reopened"))
        MPI_Barrier(WORLD);
    if (is("synced") || is("no_barrier"))
        MPI_File_sync(file);
    if (is("reopened")) {
        MPI_File_close(&file);
        MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    }
    if (rank == 1)
        MPI_File_read_at(file, 12, values, 2, MPI_INT, IGNORE);
}

static void interleave(int shift)
{
    MPI_Datatype spaced, etype = is("other_type") ? MPI_FLOAT : MPI_INT;
    MPI_Type_create_resized(etype, 0, 8, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, (MPI_Offset)rank * shift, etype, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    MPI_File_write_all(file, values, 4, MPI_INT, IGNORE);
}

static void overtake(void)
{
    MPI_Request request;
    MPI_Offset own = 16 * (MPI_Offset)rank;
    MPI_File_iwrite_at(file, own, values, 1, MPI_INT, &request);
    if (is("pending"))
        MPI_File_read_at(file, own, values + 1, 1, MPI_INT, IGNORE);
    if (is("buffer_in_use"))
        MPI_File_read_at(file, own + 4, values, 1, MPI_INT, IGNORE);
    if (is("closed_early"))
        MPI_File_close(&file);
    MPI_Wait(&request, IGNORE);
}

static void fill_disk(void)
{
    int error = 0;
    MPI_File_close(&file);
    MPI_File_delete("absent", MPI_INFO_NULL);
    MPI_File_open(WORLD, is("missing") ? "absent" : "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    /* clang-format off */
    if (is("checked")) {
        error =
            MPI_File_write(file, values, 1, MPI_INT, IGNORE);
        (void)MPI_File_write(file, values, 1, MPI_INT, IGNORE);
    } else /* the result is dropped */
        MPI_File_write(file, values, 1, MPI_INT,
                       IGNORE);
    /* clang-format on */
    printf("%d\n", error);
}

/* Descriptors differ between the PEs, and so do folders. */
static void open_from_afar(void)
{
    MPI_File_close(&file);
    mkdir("below", S_IRWXU);
    if (rank && (chdir("below") || dup(STDIN_FILENO) < 0))
        MPI_Abort(WORLD, 1);
    MPI_File_open(WORLD, rank && is("folders") ? "../data" : "data", WRITABLE, MPI_INFO_NULL,
                  &file);
    values[0] = 'a' + rank;
    MPI_File_write_ordered(file, values, 1, MPI_CHAR, IGNORE);
}

static void time_a_write(void)
{
    double start = MPI_Wtime();
    MPI_File_write_at(file, 4 * (MPI_Offset)rank, values, 1, MPI_INT, IGNORE);
    if (rank == 0)
        printf("%.0f\n", MPI_Wtime() - start);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    scenario = argv[1];
    MPI_File_open(WORLD, "data", WRITABLE, MPI_INFO_NULL, &file);
    if (is("interleaved") || is("overlapping") || is("other_type"))
        interleave(is("overlapping") ? 10 : 4);
    else if (is("pending") || is("buffer_in_use") || is("closed_early") || is("waited"))
        overtake();
    else if (is("full") || is("missing") || is("checked"))
        fill_disk();
    else if (is("folders") || is("scattered"))
        open_from_afar();
    else if (is("timed"))
        time_a_write();
    else if (is("appending"))
        MPI_File_write_shared(file, values, 1, MPI_INT, IGNORE);
    else if (is("overrun"))
        MPI_File_write_ordered(file, values, 5, MPI_INT, IGNORE);
    else if (!is("left_open"))
        hand_over();
    if (!is("left_open"))
        MPI_File_close(&file);
    return MPI_Finalize();
}
