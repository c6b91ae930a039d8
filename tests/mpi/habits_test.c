/* What the usual libraries do beyond the standard, and mpi4py relies on. */
#include "tests/support/ranks.h"

#include <string.h>

enum { RANKS = 3 };

PORTABLE_TEST(a_nonblocking_collective_keeps_its_own_counts, RANKS)
{
    int counts[RANKS] = {1, 1, 1}, places[RANKS] = {2, 1, 0}, all[RANKS];
    MPI_Request request;
    MPI_Iallgatherv(&rank, 1, MPI_INT, all, counts, places, MPI_INT, WORLD, &request);
    memset(counts, 0x7f, sizeof counts);
    memset(places, 0x7f, sizeof places);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(all[0] == 2 && all[1] == 1 && all[2] == 0);
}

PORTABLE_TEST(a_duplicate_takes_a_handler_before_it_is_complete, RANKS)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_idup(WORLD, &copy, &request);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(MPI_Send(NULL, 0, MPI_INT, size, 0, copy) == MPI_ERR_RANK);
    MPI_Comm_free(&copy);
}

PORTABLE_TEST(scattering_in_place_leaves_the_rest_of_the_buffer, RANKS)
{
    int counts[RANKS] = {1, 2, 3}, values[6];
    for (int index = 0; index < 6; index++)
        values[index] = index;
    MPI_Reduce_scatter(MPI_IN_PLACE, values, counts, MPI_INT, MPI_SUM, WORLD);
    int first = rank * (rank + 1) / 2;
    for (int index = 0; index < 6; index++)
        EXPECT(values[index] == (index < counts[rank] ? size * (first + index) : index));
}

RANKS_TEST(new_requests_in_an_old_array_are_searched_from_the_start, 1)
{
    MPI_Request requests[4];
    for (int round = 0, first; round < 200; round++) {
        for (size_t index = 0; index < COUNT_OF(requests); index++)
            MPI_Ibarrier(WORLD, &requests[index]);
        MPI_Waitany(COUNT_OF(requests), requests, &first, MPI_STATUS_IGNORE);
        EXPECT(first == 0);
        MPI_Waitall(COUNT_OF(requests), requests, MPI_STATUSES_IGNORE);
    }
}

PORTABLE_TEST(no_bytes_can_be_summed, 1)
{
    char *memory;
    MPI_Win window;
    MPI_Win_allocate(1, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    EXPECT(MPI_Accumulate(NULL, 0, MPI_BYTE, 0, 0, 0, MPI_BYTE, MPI_SUM, window) == MPI_SUCCESS);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_nonblocking_collective_keeps_its_own_counts),
        CASE(a_duplicate_takes_a_handler_before_it_is_complete),
        CASE(scattering_in_place_leaves_the_rest_of_the_buffer),
        CASE(new_requests_in_an_old_array_are_searched_from_the_start),
        CASE(no_bytes_can_be_summed),
    };
    return RUN_CASES(cases);
}
