/* Datatypes against the standard's own model, the type map: a list of basic types and places. */
#include "mpi/datatypes/data.h"
#include "tests/support/ranks.h"

#include <stdlib.h>

enum { MOST_ENTRIES = 1024, ARENA = 1 << 18, ORIGIN = ARENA / 2 };

struct map {
    MPI_Datatype type;
    int count;
    struct {
        MPI_Aint place;
        int size;
    } entries[MOST_ENTRIES];
};

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

static void add_copies(struct map *map, const struct map *inner, MPI_Aint place, int copies)
{
    for (int copy = 0; copy < copies; copy++)
        for (int index = 0; index < inner->count; index++) {
            map->entries[map->count] = inner->entries[index];
            map->entries[map->count++].place += place + copy * extent_of(inner->type);
        }
}

static void make_basic(struct map *map, uint64_t *seed)
{
    const MPI_Datatype basics[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    int choice = random_between(seed, 0, 3);
    map->count = 1;
    map->entries[0].place = 0;
    map->entries[0].size = 1 << choice;
    MPI_Type_dup(basics[choice], &map->type);
}

static void make_random(struct map *map, uint64_t *seed, int depth)
{
    if (depth == 0) {
        make_basic(map, seed);
        return;
    }
    struct map inner[2];
    make_random(&inner[0], seed, depth - 1);
    make_random(&inner[1], seed, random_between(seed, 0, depth - 1));
    int lengths[2] = {random_between(seed, 1, 2), random_between(seed, 0, 2)};
    int steps[2] = {random_between(seed, -3, 3), random_between(seed, -3, 3)};
    int count = random_between(seed, 0, 3);
    MPI_Aint places[2] = {random_between(seed, -20, 20), random_between(seed, -20, 20)};
    map->count = 0;
    switch (random_below(seed, 5)) {
    case 0:
        MPI_Type_vector(count, lengths[0], steps[0], inner->type, &map->type);
        for (int block = 0; block < count; block++)
            add_copies(map, inner, block * steps[0] * extent_of(inner->type), lengths[0]);
        break;
    case 1:
        MPI_Type_indexed(2, lengths, steps, inner->type, &map->type);
        for (int block = 0; block < 2; block++)
            add_copies(map, inner, steps[block] * extent_of(inner->type), lengths[block]);
        break;
    case 2:
        MPI_Type_create_struct(2, lengths, places, (MPI_Datatype[]){inner[0].type, inner[1].type},
                               &map->type);
        for (int block = 0; block < 2; block++)
            add_copies(map, &inner[block], places[block], lengths[block]);
        break;
    case 3:
        MPI_Type_contiguous(count, inner->type, &map->type);
        add_copies(map, inner, 0, count);
        break;
    default:
        MPI_Type_create_resized(inner->type, places[0], places[1], &map->type);
        add_copies(map, inner, 0, 1);
    }
    MPI_Type_free(&inner[0].type);
    MPI_Type_free(&inner[1].type);
}

static int pack_by_map(char *packed, const struct map *map, const char *arena)
{
    int length = 0;
    for (int index = 0; index < map->count; length += map->entries[index++].size)
        memcpy(packed + length, arena + map->entries[index].place,
               (size_t)map->entries[index].size);
    return length;
}

static void compare_measurements(const struct map *map, uint64_t *seed)
{
    MPI_Aint lower = INTPTR_MAX, upper = INTPTR_MIN, true_lower, true_extent;
    int elements = random_between(seed, 0, map->count), bytes = 0, counted;
    for (int index = 0; index < map->count; index++) {
        MPI_Aint place = map->entries[index].place, end = place + map->entries[index].size;
        lower = place < lower ? place : lower;
        upper = end > upper ? end : upper;
        bytes += index < elements ? map->entries[index].size : 0;
    }
    MPI_Type_get_true_extent(map->type, &true_lower, &true_extent);
    EXPECT(!map->count || (true_lower == lower && true_extent == upper - lower));
    MPI_Status status;
    MPI_Status_set_elements(&status, map->type, elements);
    MPI_Get_elements(&status, map->type, &counted);
    EXPECT(count_in(&status, MPI_BYTE) == bytes && counted == elements);
}

RANKS_TEST(random_types_agree_with_their_maps, 1)
{
    static char arena[ARENA], written[ARENA], modelled[ARENA];
    static struct map one, three;
    char expected[8 * MOST_ENTRIES], packed[8 * MOST_ENTRIES];
    uint64_t seed = 1;
    for (int byte = 0; byte < ARENA; byte++)
        arena[byte] = (char)random_below(&seed, 256);
    for (int trial = 0; trial < 1500; trial++) {
        make_random(&one, &seed, 1 + trial % 3);
        compare_measurements(&one, &seed);
        three.count = 0;
        add_copies(&three, &one, ORIGIN, 3);
        int length = pack_by_map(expected, &three, arena), position = 0;
        MPI_Pack(arena + ORIGIN, 3, committed(one.type), packed, sizeof packed, &position, WORLD);
        EXPECT(position == length && memcmp(packed, expected, (size_t)length) == 0);

        int first = random_between(&seed, 0, length),
            part = random_between(&seed, 0, length - first);
        struct data data = data_of(ENTER_AS(CALL_OF(__func__)), arena + ORIGIN, 3, one.type);
        data_pack(packed, &data, (size_t)first, (size_t)part);
        EXPECT(memcmp(packed, expected + first, (size_t)part) == 0);

        MPI_Unpack(expected, length, &(int){0}, written + ORIGIN, 3, one.type, WORLD);
        for (int index = 0; index < three.count; index++)
            memcpy(modelled + three.entries[index].place, arena + three.entries[index].place,
                   (size_t)three.entries[index].size);
        EXPECT(memcmp(written, modelled, ARENA) == 0);
        MPI_Type_free(&one.type);
    }
}

PORTABLE_TEST(structs_are_padded_and_set_bounds_stick, 1)
{
    MPI_Datatype padded, resized, holder;
    MPI_Aint lower, extent;
    int bytes;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &padded);
    MPI_Type_size(MPI_DOUBLE_INT, &bytes);
    EXPECT(extent_of(padded) == 16 && extent_of(MPI_DOUBLE_INT) == 16 && bytes == 12);
    MPI_Type_create_resized(MPI_INT, -3, 9, &resized);
    MPI_Type_create_struct(2, (int[]){2, 1}, (MPI_Aint[]){0, 100},
                           (MPI_Datatype[]){resized, MPI_INT}, &holder);
    MPI_Type_get_extent(holder, &lower, &extent);
    EXPECT(lower == -3 && extent == 18);
}

PORTABLE_TEST(the_first_spellings_still_work, 1)
{
    MPI_Datatype pair, spaced;
    MPI_Aint lower, upper, extent;
    MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){4, 12}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT},
                    &pair);
    MPI_Type_hvector(2, 1, 40, pair, &spaced);
    MPI_Type_lb(spaced, &lower);
    MPI_Type_ub(spaced, &upper);
    MPI_Type_extent(spaced, &extent);
    EXPECT(lower == 4 && upper == 56 && extent == 52);
}

static void expect_selection(MPI_Datatype type, const char *expected)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwx";
    char packed[sizeof letters] = "";
    MPI_Pack(letters, 1, committed(type), packed, sizeof packed, &(int){0}, WORLD);
    EXPECT(strcmp(packed, expected) == 0 && extent_of(type) == 24);
}

PORTABLE_TEST(array_types_select_their_part, 1)
{
    MPI_Datatype type;
    int sizes[] = {4, 6};
    MPI_Type_create_subarray(2, sizes, (int[]){2, 3}, (int[]){1, 2}, MPI_ORDER_C, MPI_CHAR, &type);
    expect_selection(type, "ijkopq");
    MPI_Type_create_subarray(2, sizes, (int[]){2, 3}, (int[]){1, 2}, MPI_ORDER_FORTRAN, MPI_CHAR,
                             &type);
    expect_selection(type, "jknors");
    MPI_Type_create_darray(4, 3, 2, sizes, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG, 4}, (int[]){2, 2}, MPI_ORDER_C,
                           MPI_CHAR, &type);
    expect_selection(type, "qrwx");
}

PORTABLE_TEST(contents_outlive_the_handles_that_made_them, 1)
{
    MPI_Datatype inner, outer, types[1];
    int counts[3], combiner, integers[2], length;
    MPI_Aint stride;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Type_contiguous(5, MPI_INT, &inner);
    MPI_Type_create_hvector(2, 3, 100, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_envelope(outer, &counts[0], &counts[1], &counts[2], &combiner);
    EXPECT(combiner == MPI_COMBINER_HVECTOR && counts[0] == 2 && counts[1] == 1 && counts[2] == 1);
    MPI_Type_get_contents(outer, 2, 1, 1, integers, &stride, types);
    EXPECT(integers[1] == 3 && stride == 100 && extent_of(types[0]) == 20);
    MPI_Type_free(types);
    MPI_Type_get_name(MPI_INT, name, &length);
    EXPECT(strcmp(name, "MPI_INT") == 0 && length == 7);
    MPI_Type_set_name(outer, "halo  ");
    MPI_Type_get_name(MPI_Type_f2c(MPI_Type_c2f(outer)), name, &length);
    EXPECT(strcmp(name, "halo") == 0);
}

PORTABLE_TEST(absolute_addresses_and_external32, 1)
{
    long number = -2;
    long double real = 1.5L;
    unsigned char packed[20];
    MPI_Aint places[2], position = 0;
    MPI_Datatype both;
    MPI_Get_address(&number, &places[0]);
    MPI_Get_address(&real, &places[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, places, (MPI_Datatype[]){MPI_LONG, MPI_LONG_DOUBLE},
                           &both);
    MPI_Pack_external("external32", MPI_BOTTOM, 1, committed(both), packed, 20, &position);
    EXPECT(position == 20 && memcmp(packed, "\xff\xff\xff\xfe\x3f\xff\x80\0", 8) == 0);
    number = 0;
    real = 0;
    MPI_Unpack_external("external32", packed, 20, &(MPI_Aint){0}, MPI_BOTTOM, 1, both);
    EXPECT(number == -2 && real == 1.5L);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(random_types_agree_with_their_maps),
        CASE(structs_are_padded_and_set_bounds_stick),
        CASE(the_first_spellings_still_work),
        CASE(array_types_select_their_part),
        CASE(contents_outlive_the_handles_that_made_them),
        CASE(absolute_addresses_and_external32),
    };
    return RUN_CASES(cases);
}
