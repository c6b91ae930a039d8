/* Types nested deeper than a stack could follow, through every routine that looks inside one. */
#include "tests/support/ranks.h"
#include "tests/support/sanitizers.h"

#include <stdlib.h>
#include <string.h>

enum { DEEP = HUGE_COUNT, DEEPER_THAN_A_PIECE = 5000, GAP = -1 };

/* Every other int, `count` of them. Each level adds one, and the one at `odd` is a float. */
static MPI_Datatype nested(int count, int odd)
{
    MPI_Datatype type, outer;
    MPI_Type_dup(odd ? MPI_INT : MPI_FLOAT, &type);
    for (int index = 1; index < count; index++) {
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8L * index},
                               (MPI_Datatype[]){type, index == odd ? MPI_FLOAT : MPI_INT}, &outer);
        MPI_Type_free(&type);
        type = outer;
    }
    MPI_Type_create_resized(type, 0, 8L * count, &outer);
    MPI_Type_free(&type);
    return committed(outer);
}

static int *spaced_multiples(int count, int factor)
{
    int *array = malloc(2 * (size_t)count * sizeof *array);
    for (int index = 0; index < 2 * count; index++)
        array[index] = index % 2 ? GAP : index / 2 * factor;
    return array;
}

static void expect_multiples_and_free(int *array, int count, int factor)
{
    for (int index = 0; index < 2 * count; index++)
        EXPECT(array[index] == (index % 2 ? GAP : index / 2 * factor));
    free(array);
}

PORTABLE_TEST(a_deep_type_is_sent_counted_packed_and_freed, 1)
{
    MPI_Datatype type = nested(DEEP, 0);
    int *sent = spaced_multiples(DEEP, 1), *received = spaced_multiples(DEEP, 0), elements;
    MPI_Status status;
    MPI_Sendrecv(sent, 1, type, 0, 0, received, 1, type, 0, 0, WORLD, &status);
    expect_multiples_and_free(received, DEEP, 1);

    MPI_Status_set_elements(&status, type, 3);
    MPI_Get_elements(&status, type, &elements);
    EXPECT(elements == 3 && count_in(&status, MPI_BYTE) == 12);

    MPI_Aint bytes;
    MPI_Pack_external_size("external32", 1, type, &bytes);
    unsigned char *packed = malloc((size_t)bytes);
    MPI_Pack_external("external32", sent, 1, type, packed, bytes, &(MPI_Aint){0});
    EXPECT(bytes == 4L * DEEP && packed[4 * 258 + 2] == 1 && packed[4 * 258 + 3] == 2);
    received = spaced_multiples(DEEP, 0);
    MPI_Unpack_external("external32", packed, bytes, &(MPI_Aint){0}, received, 1, type);
    expect_multiples_and_free(received, DEEP, 1);
    free(packed);
    free(sent);
    MPI_Type_free(&type);
}

PORTABLE_TEST(a_deep_type_is_accumulated_and_swapped_in_pieces, 2)
{
    enum { COUNT = DEEPER_THAN_A_PIECE };
    MPI_Datatype type = nested(COUNT, -1);
    int *operands = spaced_multiples(COUNT, 2), *sums = spaced_multiples(COUNT, 1);
    MPI_Win window;
    MPI_Win_create(sums, 8L * COUNT, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(operands, 1, type, !rank, 0, 1, type, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    expect_multiples_and_free(sums, COUNT, 3);
    free(operands);

    int *blocks = spaced_multiples(2 * COUNT, rank + 1);
    MPI_Alltoall(MPI_IN_PLACE, 0, type, blocks, 1, type, WORLD);
    for (long index = 0; index < 2L * COUNT; index++) {
        EXPECT(blocks[2 * index] == ((long)rank * COUNT + index % COUNT) * (index / COUNT + 1));
        EXPECT(blocks[2 * index + 1] == GAP);
    }
    free(blocks);
    MPI_Type_free(&type);
}

PORTABLE_TEST(a_long_chain_of_wrappers_keeps_its_shifts_and_contents, 1)
{
    MPI_Datatype type, outer, inner;
    MPI_Type_vector(2, 1, 2, MPI_CHAR, &type);
    for (int level = 0; level <= DEEP; level++) {
        MPI_Type_create_hindexed(1, (int[]){1}, (MPI_Aint[]){level % 2 ? -2 : 2}, type, &outer);
        MPI_Type_free(&type);
        type = outer;
    }
    char packed[5] = "";
    MPI_Pack("abcdefgh", 2, committed(type), packed, 4, &(int){0}, WORLD);
    EXPECT(strcmp(packed, "cefh") == 0);
    MPI_Type_get_contents(type, 2, 1, 1, (int[2]){0}, (MPI_Aint[1]){0}, &inner);
    MPI_Type_free(&type);
    MPI_Pack("abcdefgh", 2, committed(inner), packed, 4, &(int){0}, WORLD);
    EXPECT(strcmp(packed, "acdf") == 0);
    MPI_Type_free(&inner);
}

static int place_of_float;

static void send_a_float_among_ints(void)
{
    static int sent[2 * DEEPER_THAN_A_PIECE], received[2 * DEEPER_THAN_A_PIECE];
    MPI_Sendrecv(sent, 1, nested(DEEPER_THAN_A_PIECE, place_of_float), 0, 0, received, 1,
                 nested(DEEPER_THAN_A_PIECE, DEEPER_THAN_A_PIECE - 1), 0, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

TEST(a_mismatch_is_found_at_any_depth)
{
    const int places[] = {0, 1, 77, DEEPER_THAN_A_PIECE - 2};
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        place_of_float = places[index];
        assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 1, send_a_float_among_ints),
                       "type-mismatch", "MPI_FLOAT is received as MPI_INT");
    }
    place_of_float = DEEPER_THAN_A_PIECE - 1;
    assert_only_leaks(run_ranks_with("SHMEMU_CHECK", "1", 1, send_a_float_among_ints));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_deep_type_is_sent_counted_packed_and_freed),
        CASE(a_deep_type_is_accumulated_and_swapped_in_pieces),
        CASE(a_long_chain_of_wrappers_keeps_its_shifts_and_contents),
        CASE(a_mismatch_is_found_at_any_depth),
    };
    return RUN_CASES(cases);
}
