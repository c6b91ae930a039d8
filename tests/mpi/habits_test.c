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

/* 1 + 2048 is a tie, and so are 1.5 times the least number and 65504 + 16. */
PORTABLE_TEST(numbers_of_16_bits_are_rounded_to_even, 2)
{
    uint16_t sums[2][4] = {{0x3c00, 0x4200, 0x7bff, 0x0001}, {0x6800, 0x6800, 0x4c00, 0x8003}};
    MPI_Allreduce(MPI_IN_PLACE, sums[rank], 4, MPIX_C_FLOAT16, MPI_SUM, WORLD);
    EXPECT(!memcmp(sums[rank], (uint16_t[]){0x6800, 0x6802, 0x7c00, 0x8002}, sizeof *sums));
    uint16_t product = rank ? 0x3e00 : 0x0001;
    MPI_Allreduce(MPI_IN_PLACE, &product, 1, MPIX_C_FLOAT16, MPI_PROD, WORLD);
    EXPECT(product == 0x0002);
    uint16_t brain = rank ? 0x4040 : 0x4380; /* 3 and 256 */
    MPI_Allreduce(MPI_IN_PLACE, &brain, 1, MPIX_BFLOAT16, MPI_SUM, WORLD);
    EXPECT(brain == 0x4382);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_nonblocking_collective_keeps_its_own_counts),
        CASE(a_duplicate_takes_a_handler_before_it_is_complete),
        CASE(scattering_in_place_leaves_the_rest_of_the_buffer),
        CASE(new_requests_in_an_old_array_are_searched_from_the_start),
        CASE(no_bytes_can_be_summed),
        CASE(numbers_of_16_bits_are_rounded_to_even),
    };
    return RUN_CASES(cases);
}
