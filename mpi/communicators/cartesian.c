/* Cartesian topologies: grids of ranks in row-major order. */
#include "mpi/communicators/comm_topology.h"

/* How far apart in rank the neighbours along an axis are. */
static int axis_stride(const struct topology *grid, int axis)
{
    int stride = 1;
    while (++axis < grid->dimensions.count)
        stride *= grid->dimensions.values[axis];
    return stride;
}

static int coordinate(const struct topology *grid, int rank, int axis)
{
    return rank / axis_stride(grid, axis) % grid->dimensions.values[axis];
}

/* -1 for a position that is off the grid. */
static int wrap(const struct topology *grid, int axis, long position)
{
    long size = grid->dimensions.values[axis];
    if (grid->periods.values[axis])
        return (int)((position % size + size) % size);
    return position >= 0 && position < size ? (int)position : -1;
}

static int shifted(const struct topology *grid, int rank, int axis, long distance)
{
    int from = coordinate(grid, rank, axis), to = wrap(grid, axis, from + distance);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * axis_stride(grid, axis);
}

/* With `is_kept`, only those dimensions that it marks. */
static void lay_out(struct comm *comm, int ndims, const int *dims, const int *periods,
                    const int *is_kept)
{
    struct topology *grid = comm->topology = topology_new(MPI_CART);
    grid->dimensions = ints_copy(NULL, ndims);
    grid->periods = ints_copy(NULL, ndims);
    int kept = 0;
    for (int axis = 0; axis < ndims; axis++)
        if (!is_kept || is_kept[axis]) {
            grid->dimensions.values[kept] = dims[axis];
            grid->periods.values[kept++] = periods[axis] != 0;
        }
    grid->dimensions.count = grid->periods.count = kept;
    grid->sources = ints_copy(NULL, 2 * kept);
    for (int index = 0; index < 2 * kept; index++)
        grid->sources.values[index] = shifted(grid, comm->rank, index / 2, index % 2 ? 1 : -1);
    grid->destinations = ints_copy(grid->sources.values, 2 * kept);
}

static long grid_size(struct entry *entry, const struct comm *comm, int ndims, const int *dims)
{
    if (ndims < 0)
        reject(entry, MPI_ERR_DIMS, "the grid has %d dimensions", ndims);
    require_array(entry, dims, ndims, "dimensions");
    long size = 1;
    for (int axis = 0; axis < ndims && !entry->error; axis++) {
        size *= dims[axis];
        if (dims[axis] < 1)
            reject(entry, MPI_ERR_DIMS, "dimension %d has size %d", axis, dims[axis]);
        else if (size > comm->size)
            reject(entry, MPI_ERR_ARG, "the grid needs more than the %d ranks of %s", comm->size,
                   comm_label(comm));
    }
    return size;
}

ROUTINE(MPI_Cart_create, MPI_Comm comm, int ndims, const int dims[], const int periods[],
        int reorder, MPI_Comm *newcomm)
{
    (void)reorder;
    struct entry *entry = ENTER();
    struct comm *parent = intracomm_of(entry, comm);
    long size = grid_size(entry, parent, ndims, dims);
    require_array(entry, periods, ndims, "periods");
    require_pointer(entry, newcomm, "new communicator");
    struct comm *child = comm_of_first_ranks(entry, parent, size);
    if (child && child->size != size)
        reject(entry, MPI_ERR_DIMS, "the ranks disagree on the size of the grid");
    else if (child)
        lay_out(child, ndims, dims, periods, NULL);
    return give_comm(entry, newcomm, child);
}

ROUTINE(MPI_Cart_sub, MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm)
{
    struct entry *entry = ENTER();
    const struct topology *grid = topology_of(entry, comm, MPI_CART);
    int ndims = grid->dimensions.count, rank = entry->comm->rank, color = 0;
    if (!require_array(entry, remain_dims, ndims, "kept dimensions") ||
        !require_pointer(entry, newcomm, "new communicator"))
        return entry->error;
    for (int axis = 0; axis < ndims; axis++)
        if (!remain_dims[axis])
            color += coordinate(grid, rank, axis) * axis_stride(grid, axis);
    struct comm *child = comm_split(entry, entry->comm, color, rank);
    if (child)
        lay_out(child, ndims, grid->dimensions.values, grid->periods.values, remain_dims);
    return give_comm(entry, newcomm, child);
}

ROUTINE(MPI_Cart_map, MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    (void)periods;
    struct entry *entry = ENTER();
    const struct comm *mapped = intracomm_of(entry, comm);
    bool is_on_grid = mapped->rank < grid_size(entry, mapped, ndims, dims);
    return give_int(entry, newrank, is_on_grid ? mapped->rank : MPI_UNDEFINED);
}

ROUTINE(MPI_Cartdim_get, MPI_Comm comm, int *ndims)
{
    struct entry *entry = ENTER();
    return give_int(entry, ndims, topology_of(entry, comm, MPI_CART)->dimensions.count);
}

static int give_coordinates(struct entry *entry, const struct topology *grid, int rank, int room,
                            int *coordinates)
{
    int ndims = grid->dimensions.count;
    if (room < ndims)
        reject(entry, MPI_ERR_ARG, "the grid has %d dimensions, and maxdims is %d", ndims, room);
    if (require_array(entry, coordinates, ndims, "coordinates"))
        for (int axis = 0; axis < ndims; axis++)
            coordinates[axis] = coordinate(grid, rank, axis);
    return entry->error;
}

ROUTINE(MPI_Cart_get, MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[])
{
    struct entry *entry = ENTER();
    const struct topology *grid = topology_of(entry, comm, MPI_CART);
    give_coordinates(entry, grid, entry->comm->rank, maxdims, coords);
    give_ints(entry, dims, maxdims, grid->dimensions.values, grid->dimensions.count);
    return give_ints(entry, periods, maxdims, grid->periods.values, grid->periods.count);
}

ROUTINE(MPI_Cart_coords, MPI_Comm comm, int rank, int maxdims, int coords[])
{
    struct entry *entry = ENTER();
    const struct topology *grid = topology_of(entry, comm, MPI_CART);
    require_rank(entry, entry->comm, "one asked about", rank);
    return give_coordinates(entry, grid, rank, maxdims, coords);
}

ROUTINE(MPI_Cart_rank, MPI_Comm comm, const int coords[], int *rank)
{
    struct entry *entry = ENTER();
    const struct topology *grid = topology_of(entry, comm, MPI_CART);
    int found = 0;
    require_array(entry, coords, grid->dimensions.count, "coordinates");
    for (int axis = 0; axis < grid->dimensions.count && !entry->error; axis++) {
        int position = wrap(grid, axis, coords[axis]);
        if (position < 0)
            reject(entry, MPI_ERR_ARG, "coordinate %d is off dimension %d, which is not periodic",
                   coords[axis], axis);
        found = found * grid->dimensions.values[axis] + position;
    }
    return give_int(entry, rank, found);
}

ROUTINE(MPI_Cart_shift, MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    struct entry *entry = ENTER();
    const struct topology *grid = topology_of(entry, comm, MPI_CART);
    if (direction < 0 || direction >= grid->dimensions.count)
        return reject(entry, MPI_ERR_DIMS, "the direction is %d, and the grid has %d dimensions",
                      direction, grid->dimensions.count);
    give_int(entry, rank_source, shifted(grid, entry->comm->rank, direction, -(long)disp));
    return give_int(entry, rank_dest, shifted(grid, entry->comm->rank, direction, disp));
}
