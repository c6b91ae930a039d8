/* Attributes hang values on communicators, windows and datatypes. MPI has builtin ones, and a
 * library can add its own, with callbacks for when their holder is copied or freed. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, errors;

static void check(const char *claim, int holds)
{
    errors += !holds;
    if (rank == 0)
        printf("%s: %s\n", claim, holds ? "yes" : "NO");
}

/* The attribute counts how many duplications lie between a communicator and the first. */
static int copy_depth(MPI_Comm comm, int keyval, void *live, void *depth, void *copy, int *is_kept)
{
    (void)comm, (void)keyval;
    int *deeper = malloc(sizeof *deeper);
    *deeper = *(int *)depth + 1;
    *(int **)copy = deeper;
    *is_kept = 1;
    ++*(int *)live;
    return MPI_SUCCESS;
}

static int delete_depth(MPI_Comm comm, int keyval, void *depth, void *live)
{
    (void)comm, (void)keyval;
    free(depth);
    --*(int *)live;
    return MPI_SUCCESS;
}

static void use_own_attribute(void)
{
    int keyval, live = 1, found, *depth;
    MPI_Comm first, second;
    MPI_Comm_create_keyval(copy_depth, delete_depth, &keyval, &live);
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_set_attr(first, keyval, calloc(1, sizeof(int)));
    MPI_Comm_dup(first, &second);
    MPI_Comm_get_attr(second, keyval, &depth, &found);
    check("a duplicate gets a copy", found && *depth == 1 && live == 2);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    check("freeing deletes it", live == 0);
    MPI_Comm_free_keyval(&keyval);
}

/* A builtin attribute comes as a pointer to its value, except for a window's base address. */
static void read_builtin_attributes(void)
{
    int found, *largest_tag, *unit, *flavor;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found);
    check("tags go up to 32767 at least", found && *largest_tag >= 32767);

    double *cells, *base;
    MPI_Aint *bytes;
    MPI_Win window;
    MPI_Win_allocate(8 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                     &window);
    MPI_Win_get_attr(window, MPI_WIN_BASE, &base, &found);
    MPI_Win_get_attr(window, MPI_WIN_SIZE, &bytes, &found);
    MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, &unit, &found);
    MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    check("a window knows its memory", base == cells && *bytes / *unit == 8);
    check("and how it was made", *flavor == MPI_WIN_FLAVOR_ALLOCATE);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    read_builtin_attributes();
    use_own_attribute();
    MPI_Allreduce(MPI_IN_PLACE, &errors, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("attributes: %s\n", errors ? "WRONG" : "ok");
    MPI_Finalize();
    return errors != 0;
}
