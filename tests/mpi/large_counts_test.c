/* The large-count forms. Counts and places pass 2^31 by way of empty and sparse datatypes, and of
 * memory that is mapped and hardly touched. */
#include "tests/support/ranks.h"

#include <limits.h>
#include <sys/mman.h>

static const MPI_Count big = (MPI_Count)INT_MAX + 10;

static char *map_sparsely(MPI_Count bytes)
{
    char *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(memory != MAP_FAILED);
    return memory;
}

RANKS_TEST(a_result_that_no_int_holds_is_undefined, 1)
{
    MPI_Datatype type;
    MPI_Status status;
    MPI_Count large;
    int small;
    MPI_Type_contiguous_c(big, MPI_SHORT, &type);
    MPI_Type_size(type, &small);
    MPI_Type_size_c(type, &large);
    EXPECT(small == MPI_UNDEFINED && large == 2 * big);
    MPI_Pack_size(3, type, WORLD, &small);
    MPI_Pack_size_c(3, type, WORLD, &large);
    EXPECT(small == MPI_UNDEFINED && large == 6 * big);
    MPI_Pack_external_size_c("external32", big, MPI_LONG, &large);
    EXPECT(large == 4 * big);

    MPI_Status_set_elements_c(&status, MPI_SHORT, big);
    MPI_Get_count_c(&status, MPI_SHORT, &large);
    EXPECT(count_in(&status, MPI_SHORT) == MPI_UNDEFINED && large == big);
    MPI_Get_elements(&status, type, &small);
    MPI_Get_elements_c(&status, type, &large);
    EXPECT(count_in(&status, type) == 1 && small == MPI_UNDEFINED && large == big);
    MPI_Type_free(&type);
}

RANKS_TEST(what_an_int_form_cannot_say_is_an_error, 1)
{
    MPI_Datatype type;
    MPI_Win window;
    MPI_Aint bytes, unit;
    int small = 7, others[3];
    void *base;
    return_errors();
    MPI_Type_vector_c(2, 1, 2, MPI_INT, &type);
    EXPECT(MPI_Type_get_envelope(type, &small, others, others + 1, others + 2) == MPI_ERR_TYPE);
    EXPECT(MPI_Type_size(MPI_DATATYPE_NULL, &small) == MPI_ERR_TYPE && small == 7);
    EXPECT(MPI_Type_size(type, NULL) == MPI_ERR_ARG);
    EXPECT(MPI_Send_c(others, INT64_MAX / 2, MPI_INT, 0, 0, WORLD) == MPI_ERR_COUNT);
    MPI_Type_free(&type);

    MPI_Win_allocate_shared_c(8, big, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    EXPECT(MPI_Win_shared_query(window, 0, &bytes, &small, &base) == MPI_ERR_VALUE_TOO_LARGE);
    EXPECT(MPI_Win_shared_query_c(window, 0, &bytes, &unit, &base) == MPI_SUCCESS && unit == big);
    MPI_Win_free(&window);
}

static void expect_contents(MPI_Datatype type, int combiner, const int *integers,
                            MPI_Count integer_count, const MPI_Count *counts, MPI_Count count_count)
{
    MPI_Count lengths[4], found_counts[8];
    MPI_Datatype inner;
    int found_combiner, found_integers[8];
    MPI_Type_get_envelope_c(type, lengths, lengths + 1, lengths + 2, lengths + 3, &found_combiner);
    EXPECT(found_combiner == combiner && lengths[0] == integer_count && lengths[1] == 0 &&
           lengths[2] == count_count && lengths[3] == 1);
    MPI_Type_get_contents_c(type, 8, 0, 8, 1, found_integers, NULL, found_counts, &inner);
    for (MPI_Count index = 0; index < integer_count; index++)
        EXPECT(found_integers[index] == integers[index]);
    for (MPI_Count index = 0; index < count_count; index++)
        EXPECT(found_counts[index] == counts[index]);
    EXPECT(inner == MPI_INT);
    MPI_Type_free(&type);
}

RANKS_TEST(contents_come_back_as_the_constructor_took_them, 1)
{
    MPI_Datatype type;
    const MPI_Count whole[] = {big}, part[] = {3}, start[] = {big - 3};
    MPI_Type_vector(2, 3, 4, MPI_INT, &type);
    expect_contents(type, MPI_COMBINER_VECTOR, (int[]){2, 3, 4}, 3, NULL, 0);
    MPI_Type_create_hvector_c(big, 1, -8, MPI_INT, &type);
    expect_contents(type, MPI_COMBINER_HVECTOR, NULL, 0, (MPI_Count[]){big, 1, -8}, 3);
    MPI_Type_create_struct_c(1, whole, start, &(MPI_Datatype){MPI_INT}, &type);
    expect_contents(type, MPI_COMBINER_STRUCT, NULL, 0, (MPI_Count[]){1, big, big - 3}, 3);
    MPI_Type_create_resized_c(MPI_INT, -big, big, &type);
    expect_contents(type, MPI_COMBINER_RESIZED, NULL, 0, (MPI_Count[]){-big, big}, 2);
    MPI_Type_create_subarray_c(1, whole, part, start, MPI_ORDER_C, MPI_INT, &type);
    expect_contents(type, MPI_COMBINER_SUBARRAY, (int[]){1, MPI_ORDER_C}, 2,
                    (MPI_Count[]){big, 3, big - 3}, 3);
    const int block = MPI_DISTRIBUTE_BLOCK, usual = MPI_DISTRIBUTE_DFLT_DARG;
    MPI_Type_create_darray_c(2, 1, 1, whole, &block, &usual, &(int){2}, MPI_ORDER_C, MPI_INT,
                             &type);
    MPI_Count bytes;
    MPI_Type_size_c(type, &bytes);
    EXPECT(bytes == big / 2 * 4);
    expect_contents(type, MPI_COMBINER_DARRAY, (int[]){2, 1, 1, block, usual, 2, MPI_ORDER_C}, 7,
                    whole, 1);
}

PORTABLE_TEST(data_reaches_places_past_two_gigabytes, 2)
{
    char *far = map_sparsely(big + 4), own[2] = {(char)('a' + rank), (char)('A' + rank)};
    const MPI_Count counts[] = {1, 1};
    const MPI_Aint places[] = {big, 0};
    MPI_Request request;
    MPI_Iallgatherv_c(own, 1, MPI_CHAR, far, counts, places, MPI_CHAR, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(far[big] == 'a' && far[0] == 'b');

    MPI_Datatype ends;
    MPI_Type_create_indexed_block_c(2, 1, (MPI_Count[]){big + 1, 1}, MPI_CHAR, &ends);
    MPI_Sendrecv_c(own, 2, MPI_CHAR, 1 - rank, 0, far, 1, committed(ends), 1 - rank, 0, WORLD,
                   MPI_STATUS_IGNORE);
    EXPECT(far[big + 1] == 'b' - rank && far[1] == 'B' - rank);
    MPI_Type_free(&ends);

    MPI_Count position = big + 2;
    MPI_Pack_c(own, 2, MPI_CHAR, far, big + 4, &position, WORLD);
    EXPECT(position == big + 4 && far[big + 3] == own[1]);
    munmap(far, (size_t)big + 4);
}

RANKS_TEST(a_count_is_not_cut_to_an_int, 2)
{
    char *far = map_sparsely(2 * big);
    MPI_Status status;
    /* As an int, this count would be 18. */
    if (rank)
        MPI_Recv_c(far, 2 * big, MPI_CHAR, 0, 0, WORLD, &status);
    else
        MPI_Send(far, 100, MPI_CHAR, 1, 0, WORLD);
    EXPECT(!rank || count_in(&status, MPI_CHAR) == 100);
    munmap(far, 2 * (size_t)big);
}

static _Thread_local MPI_Count combined;

static void count_elements(void *in, void *inout, int *length, MPI_Datatype *datatype)
{
    (void)in, (void)inout, (void)datatype;
    EXPECT(*length > 0);
    combined += *length;
}

static void add_ints(void *in, void *inout, MPI_Count *length, MPI_Datatype *datatype)
{
    EXPECT(*datatype == MPI_INT);
    for (MPI_Count index = 0; index < *length; index++)
        ((int *)inout)[index] += ((int *)in)[index];
}

RANKS_TEST(an_operation_that_takes_an_int_gets_a_large_count_in_pieces, 1)
{
    char *far = map_sparsely(2 * big);
    MPI_Op op;
    MPI_Op_create(count_elements, true, &op);
    combined = 0;
    MPI_Reduce_local_c(far, far + big, big, MPI_CHAR, op);
    EXPECT(combined == big);
    MPI_Op_free(&op);
    munmap(far, 2 * (size_t)big);
}

PORTABLE_TEST(the_two_forms_of_a_collective_match, 3)
{
    int values[3] = {rank, 10 * rank, 100 * rank}, sum;
    MPI_Op op;
    MPI_Op_create_c(add_ints, true, &op);
    if (rank)
        MPI_Reduce_scatter_c(values, &sum, (MPI_Count[]){1, 1, 1}, MPI_INT, op, WORLD);
    else
        MPI_Reduce_scatter(values, &sum, (int[]){1, 1, 1}, MPI_INT, op, WORLD);
    EXPECT(sum == (rank == 0 ? 3 : rank == 1 ? 30 : 300));
    MPI_Op_free(&op);
}

FINDING_TEST(a_finding_names_the_form_that_was_called, 1, "bad-pe", "MPI_Send_c: ")
{
    PMPI_Send_c(&rank, 1, MPI_INT, 5, 0, WORLD);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_result_that_no_int_holds_is_undefined),
        CASE(what_an_int_form_cannot_say_is_an_error),
        CASE(contents_come_back_as_the_constructor_took_them),
        CASE(data_reaches_places_past_two_gigabytes),
        CASE(a_count_is_not_cut_to_an_int),
        CASE(an_operation_that_takes_an_int_gets_a_large_count_in_pieces),
        CASE(the_two_forms_of_a_collective_match),
        CASE(a_finding_names_the_form_that_was_called),
    };
    return RUN_CASES(cases);
}
