/* Groups against plain lists. */
#include "mpi/communicators/group.h"
#include "tests/support/ranks.h"

#include <string.h>

enum { RANKS = 7 };

struct list {
    int size, pes[RANKS];
};

static const struct list everyone = {RANKS, {0, 1, 2, 3, 4, 5, 6}};

static int place_in(struct list list, int pe)
{
    for (int place = 0; place < list.size; place++)
        if (list.pes[place] == pe)
            return place;
    return MPI_UNDEFINED;
}

static struct list random_list(uint64_t *seed)
{
    struct list list = {0};
    for (int tries = random_between(seed, 0, 2 * RANKS); tries; tries--) {
        int pe = random_between(seed, 0, RANKS - 1);
        if (place_in(list, pe) == MPI_UNDEFINED)
            list.pes[list.size++] = pe;
    }
    return list;
}

/* The first list, and then those of the second that are or are not in the third. */
static struct list extended(struct list list, struct list more, bool is_in_other, struct list other)
{
    for (int place = 0; place < more.size; place++)
        if ((place_in(other, more.pes[place]) != MPI_UNDEFINED) == is_in_other)
            list.pes[list.size++] = more.pes[place];
    return list;
}

/* Also frees the group. */
static void expect_list(MPI_Group group, struct list list, MPI_Group world)
{
    int group_size, own_place, found[RANKS];
    EXPECT((group == MPI_GROUP_EMPTY) == !list.size);
    MPI_Group_size(group, &group_size);
    MPI_Group_rank(group, &own_place);
    EXPECT(group_size == list.size && own_place == place_in(list, rank));
    MPI_Group_translate_ranks(group, list.size, everyone.pes, world, found);
    EXPECT(memcmp(found, list.pes, (size_t)list.size * sizeof *found) == 0);
    MPI_Group_translate_ranks(world, RANKS, everyone.pes, group, found);
    for (int pe = 0; pe < RANKS; pe++)
        EXPECT(found[pe] == place_in(list, pe));
    MPI_Group_free(&group);
}

static int likeness(struct list one, struct list other)
{
    if (one.size != other.size || extended((struct list){0}, one, false, other).size)
        return MPI_UNEQUAL;
    return memcmp(one.pes, other.pes, sizeof one.pes) ? MPI_SIMILAR : MPI_IDENT;
}

RANKS_TEST(groups_are_ordered_sets, RANKS)
{
    MPI_Group world, first, second, result;
    uint64_t seed = 1 + (uint64_t)rank / 2;
    MPI_Comm_group(WORLD, &world);
    for (int trial = 0; trial < 300; trial++) {
        struct list none = {0}, one = random_list(&seed), other = random_list(&seed);
        int compared;
        MPI_Group_incl(world, one.size, one.pes, &first);
        MPI_Group_incl(world, other.size, other.pes, &second);
        MPI_Group_compare(first, second, &compared);
        EXPECT(compared == likeness(one, other));
        MPI_Group_excl(world, one.size, one.pes, &result);
        expect_list(result, extended(none, everyone, false, one), world);
        MPI_Group_union(first, second, &result);
        expect_list(result, extended(one, other, false, one), world);
        MPI_Group_intersection(first, second, &result);
        expect_list(result, extended(none, one, true, other), world);
        MPI_Group_difference(first, second, &result);
        expect_list(result, extended(none, one, false, other), world);
        expect_list(first, one, world);
        expect_list(second, other, world);
    }
}

/* A copy for each rank would grow with the square of their number. */
RANKS_TEST(a_group_that_every_rank_builds_is_kept_once, RANKS)
{
    MPI_Group world, workers;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_excl(world, 1, (int[]){0}, &workers);
    struct entry *entry = ENTER_AS(CALL_OF(__func__));
    MPI_Aint own = (MPI_Aint)subgroup_of(entry, workers, entry->pe->world), first = own;
    MPI_Bcast(&first, 1, MPI_AINT, 0, WORLD);
    EXPECT(own == first);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(groups_are_ordered_sets),
        CASE(a_group_that_every_rank_builds_is_kept_once),
    };
    return RUN_CASES(cases);
}
