#include "mpi/communicators/comm_topology.h"
#include "tests/support/ranks.h"

#include <string.h>

PORTABLE_TEST(a_grid_has_neighbours_and_rows, 7)
{
    int coords[2], above, below, out[4], in[4] = {-1, -1, -1, -1};
    MPI_Comm grid, row;
    MPI_Cart_create(WORLD, 2, (int[]){3, 2}, (int[]){0, 1}, 1, &grid);
    EXPECT((grid == MPI_COMM_NULL) == (rank == 6));
    if (rank == 6)
        return;
    MPI_Cart_coords(grid, rank, 2, coords);
    MPI_Cart_shift(grid, 0, 1, &above, &below);
    EXPECT(coords[0] == rank / 2 && above == (rank < 2 ? MPI_PROC_NULL : rank - 2));
    for (int side = 0; side < 4; side++)
        out[side] = 10 * rank + side;
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    EXPECT(in[0] == (rank < 2 ? -1 : 10 * above + 1) && in[1] == (rank > 3 ? -1 : 10 * below));
    EXPECT(in[2] == 10 * (rank ^ 1) + 3 && in[3] == 10 * (rank ^ 1) + 2);
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    MPI_Allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, row);
    EXPECT(in[0] == (rank & ~1) && in[1] == (rank | 1));
}

PORTABLE_TEST(edges_may_be_given_by_any_rank, 3)
{
    MPI_Comm ring, graph;
    int source, weight, destination, in[2];
    MPI_Dist_graph_create(WORLD, rank == 1 ? 3 : 0, (int[]){0, 1, 2}, (int[]){1, 1, 1},
                          (int[]){1, 2, 0}, (int[]){10, 11, 12}, MPI_INFO_NULL, 0, &ring);
    MPI_Dist_graph_neighbors(ring, 1, &source, &weight, 1, &destination, MPI_UNWEIGHTED);
    EXPECT(source == (rank + 2) % 3 && weight == 10 + source && destination == (rank + 1) % 3);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, ring);
    EXPECT(in[0] == source);
    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){2, 1, 0, 0}, 0, &graph);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, graph);
    EXPECT(rank ? in[0] == 0 : in[0] == 2 && in[1] == 1);
}

/* A copy for each rank would grow with the square of their number. */
RANKS_TEST(a_graph_is_kept_once_and_for_as_long_as_any_rank_has_it, 4)
{
    MPI_Comm graph, copy;
    int given[] = {2, 1, 0, 0}, ends[3], edges[4];
    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, given, 0, &graph);
    EXPECT((graph == MPI_COMM_NULL) == (rank == 3));
    if (rank == 3)
        return;
    memset(given, 0, sizeof given);
    MPI_Comm_dup(graph, &copy);
    MPI_Comm_free(&graph);
    MPI_Aint own =
                 (MPI_Aint)topology_of(ENTER_AS(CALL_OF(__func__)), copy, MPI_GRAPH)->edges.values,
             first = own;
    MPI_Bcast(&first, 1, MPI_AINT, 0, copy);
    EXPECT(own == first);
    MPI_Graph_get(copy, 3, 4, ends, edges);
    EXPECT(ends[2] == 4 && edges[0] == 2 && edges[1] == 1);
    MPI_Comm_free(&copy);
}

/* Tries every way. A later one has greater small factors, and so wins a tie. */
static void factor_into_three(int number, int best[3])
{
    for (int small = 1, gap = number; small * small * small <= number; small++)
        for (int middle = small; small * middle * middle <= number; middle++) {
            int large = number / small / middle;
            if (small * middle * large == number && large - small <= gap) {
                gap = large - small;
                memcpy(best, (int[]){large, middle, small}, 3 * sizeof *best);
            }
        }
}

RANKS_TEST(dimensions_are_as_even_as_can_be, 1)
{
    for (int nodes = 1; nodes <= 6000; nodes++) {
        int dims[3] = {0}, expected[3];
        MPI_Dims_create(nodes, 3, dims);
        factor_into_three(nodes, expected);
        EXPECT(memcmp(dims, expected, sizeof dims) == 0);
    }
    int partly_given[3] = {0, 3, 0}, many[40] = {0};
    MPI_Dims_create(36, 3, partly_given);
    EXPECT(partly_given[0] == 4 && partly_given[1] == 3 && partly_given[2] == 3);
    MPI_Dims_create(1 << 30, 40, many);
    EXPECT(many[0] == 2 && many[29] == 2 && many[30] == 1 && many[39] == 1);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_grid_has_neighbours_and_rows),
        CASE(edges_may_be_given_by_any_rank),
        CASE(a_graph_is_kept_once_and_for_as_long_as_any_rank_has_it),
        CASE(dimensions_are_as_even_as_can_be),
    };
    return RUN_CASES(cases);
}
