/* Datatypes for part of a multidimensional array. They are built a dimension at a time, from the
 * one that varies fastest, and each step is as wide as the whole of its dimension. */
#include "core/memory.h"
#include "mpi/datatypes/datatype.h"
#include "mpi/rules.h"

/* The indices that are taken of a dimension: `run` from the first on, and again every `period`. */
struct array_selection {
    MPI_Aint size, first, run, period;
};

/* Takes over the reference to the inner type. */
static struct datatype *select_from(struct entry *entry, struct datatype *inner,
                                    struct array_selection taken)
{
    MPI_Aint rest = taken.size - taken.first;
    MPI_Aint whole_runs = rest < taken.run ? 0 : (rest - taken.run) / taken.period + 1;
    MPI_Aint last = taken.first + whole_runs * taken.period;
    struct datatype *runs =
        datatype_of_one_block(entry, (struct type_block){.count = (size_t)taken.run, .type = inner},
                              (size_t)whole_runs, extents(entry, inner, taken.period));
    struct type_block *blocks = allocate(2, sizeof *blocks);
    blocks[0] = (struct type_block){extents(entry, inner, taken.first), 1, .type = runs};
    blocks[1] =
        (struct type_block){extents(entry, inner, last),
                            last < taken.size ? (size_t)(taken.size - last) : 0, .type = inner};
    struct datatype *type = datatype_new(entry, blocks, 2, 1, 0);
    datatype_resize(type, (struct bounds){0, extents(entry, inner, taken.size)});
    object_release(runs);
    object_release(inner);
    return type;
}

static bool require_shape(struct entry *entry, int ndims, struct numbers sizes, int order)
{
    if (ndims < 1)
        reject(entry, MPI_ERR_DIMS, "the array has %d dimensions", ndims);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        reject(entry, MPI_ERR_ARG, "the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN");
    for (int axis = 0; require_pointer(entry, sizes.values, "sizes") && axis < ndims; axis++)
        if (number_at(sizes, axis) < 1)
            reject(entry, MPI_ERR_ARG, "dimension %d has size %td", axis, number_at(sizes, axis));
    return !entry->error;
}

static int axis_at_step(int step, int ndims, int order)
{
    return order == MPI_ORDER_C ? ndims - 1 - step : step;
}

ROUTINE(MPI_Type_create_subarray, int ndims, struct numbers sizes, struct numbers subsizes,
        struct numbers starts, int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct entry *entry = ENTER();
    struct datatype *old = datatype_of(entry, oldtype), *type = old;
    if (!require_shape(entry, ndims, sizes, order) ||
        !require_pointer(entry, subsizes.values, "subsizes") ||
        !require_pointer(entry, starts.values, "starts"))
        return entry->error;
    for (int axis = 0; axis < ndims; axis++)
        if (number_at(subsizes, axis) < 0 || number_at(starts, axis) < 0 ||
            number_at(subsizes, axis) > number_at(sizes, axis) - number_at(starts, axis))
            return reject(entry, MPI_ERR_ARG,
                          "%td elements from index %td on do not fit dimension %d, which has %td",
                          number_at(subsizes, axis), number_at(starts, axis), axis,
                          number_at(sizes, axis));
    for (int axis = 0; empty_data_must_be_well_formed() && axis < ndims; axis++)
        if (!number_at(subsizes, axis))
            report_bad_argument(entry, "a subsize is 0, and must be at least 1",
                                "for an empty part, pass a count of 0 with any other datatype");

    object_retain(old);
    for (int step = 0; step < ndims; step++) {
        int axis = axis_at_step(step, ndims, order);
        type = select_from(entry, type,
                           (struct array_selection){number_at(sizes, axis), number_at(starts, axis),
                                                    number_at(subsizes, axis),
                                                    number_at(sizes, axis)});
    }
    recipe_add_integers(type, &ndims, 1);
    recipe_add_counts(type, sizes, ndims);
    recipe_add_counts(type, subsizes, ndims);
    recipe_add_counts(type, starts, ndims);
    recipe_add_integers(type, &order, 1);
    recipe_add_type(type, old);
    return give_datatype(entry, newtype, type, MPI_COMBINER_SUBARRAY);
}

/* How many neighbouring indices one process gets at a time. */
static MPI_Aint run_length(struct entry *entry, MPI_Aint size, int distribution, int argument,
                           int processes)
{
    bool is_default = argument == default_darg();
    if (distribution == MPI_DISTRIBUTE_NONE)
        return size;
    if (distribution == MPI_DISTRIBUTE_CYCLIC && (is_default || argument > 0))
        return is_default ? 1 : argument;
    if (distribution == MPI_DISTRIBUTE_BLOCK && is_default)
        return (size - 1) / processes + 1;
    if (distribution == MPI_DISTRIBUTE_BLOCK && (MPI_Aint)argument * processes >= size)
        return argument;
    reject(entry, MPI_ERR_ARG, "a distribution is unknown, or its argument does not suit it");
    return size;
}

/* The grid of processes is in row-major order, whatever the array's. */
static int grid_coordinate(int rank, const int *grid, int ndims, int axis)
{
    while (--ndims > axis)
        rank /= grid[ndims];
    return rank % grid[axis];
}

ROUTINE(MPI_Type_create_darray, int size, int rank, int ndims, struct numbers gsizes,
        const int distribs[], const int dargs[], const int psizes[], int order,
        MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct entry *entry = ENTER();
    struct datatype *old = datatype_of(entry, oldtype), *type = old;
    if (!require_shape(entry, ndims, gsizes, order) ||
        !require_shape(entry, ndims, int_numbers(psizes), order) ||
        !require_pointer(entry, distribs, "distributions") ||
        !require_pointer(entry, dargs, "distribution arguments"))
        return entry->error;
    MPI_Aint processes = 1;
    for (int axis = 0; axis < ndims && processes <= size; axis++)
        processes *= psizes[axis];
    if (processes != size || rank < 0 || rank >= size)
        return reject(entry, MPI_ERR_ARG, "rank %d of %d does not suit the grid",
                      to_program(CONSTANT_RANK, rank), size);

    object_retain(old);
    for (int step = 0; step < ndims; step++) {
        int axis = axis_at_step(step, ndims, order);
        MPI_Aint run =
            run_length(entry, number_at(gsizes, axis), distribs[axis], dargs[axis], psizes[axis]);
        MPI_Aint first = run * grid_coordinate(rank, psizes, ndims, axis);
        type = select_from(
            entry, type,
            (struct array_selection){number_at(gsizes, axis), first, run, run * psizes[axis]});
    }
    recipe_add_integers(type, (int[]){size, rank, ndims}, 3);
    recipe_add_counts(type, gsizes, ndims);
    recipe_add_integers(type, distribs, ndims);
    recipe_add_integers(type, dargs, ndims);
    recipe_add_integers(type, psizes, ndims);
    recipe_add_integers(type, &order, 1);
    recipe_add_type(type, old);
    return give_datatype(entry, newtype, type, MPI_COMBINER_DARRAY);
}
