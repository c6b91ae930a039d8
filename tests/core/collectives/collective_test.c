#include "core/collectives/reduction.h"
#include "core/collectives/rounds.h"
#include "core/collectives/small_group.h"
#include "core/collectives/split.h"
#include "core/memory.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

static struct part part_in(struct group *group, const struct collective *collective)
{
    return (struct part){
        .collective = collective, .call = {"test", NULL}, .group = group, .rank = this_pe->number};
}

static void run_on_group(int size, int (*body)(void *))
{
    struct group *group = group_create_strided(0, 1, size);
    assert_pes_succeed(size, body, group);
    group_release(group);
}

enum { OUTSTANDING = 50, MOST_ELEMENTS = 3000 };

/* Every member starts all its sums before it waits for any, and each waits in an order of its own.
 */
static int sum_many_at_once(void *argument)
{
    struct group *group = argument;
    struct reduction_part parts[OUTSTANDING];
    long *data = allocate((size_t)OUTSTANDING * MOST_ELEMENTS, sizeof *data);
    for (int round = 0; round < OUTSTANDING; round++) {
        long *values = data + round * MOST_ELEMENTS;
        size_t count = round % 3 ? 1 : MOST_ELEMENTS;
        values[count - 1] = round + this_pe->number;
        parts[round] =
            (struct reduction_part){part_in(group, &reduction_collective), values, values};
        parts[round].part.terms = (struct terms){0, SCALAR_INT64, COMBINE_SUM, count};
        collective_start(&parts[round].part);
    }
    for (int step = 0; step < OUTSTANDING; step++) {
        int round = (OUTSTANDING - step + 7 * this_pe->number) % OUTSTANDING;
        struct part *part = &parts[round].part;
        collective_wait(part, part->call);
        long sum = ((long *)parts[round].result)[part->terms.count - 1];
        EXPECT(sum == group->size * round + group->size * (group->size - 1) / 2);
    }
    free(data);
    return 0;
}

TEST(any_number_of_rounds_may_be_outstanding)
{
    for (int size = 1; size <= 9; size++)
        run_on_group(size, sum_many_at_once);
}

static int pass_payloads(void *argument)
{
    enum { LONGEST = 56 };
    struct group *group = argument;
    for (int round = 0; round < 500; round++) {
        struct part part = part_in(group, &barrier_collective);
        size_t size = (size_t)round * 11 % (LONGEST + 2);
        char payload[LONGEST + 1];
        memset(payload, round + part.rank, size);
        struct payloads payloads = small_allgather(&part, payload, size);
        EXPECT(!payloads.first == (size > LONGEST));
        for (int rank = 0; rank < group->size && payloads.first; rank++)
            EXPECT(memcmp(payload_of(payloads, rank), memset(payload, round + rank, size), size) ==
                   0);
    }
    return 0;
}

TEST(a_small_allgather_shows_each_member_every_payload)
{
    run_on_group(1, pass_payloads);
    run_on_group(2, pass_payloads);
    run_on_group(SMALL_GROUP_MEMBERS, pass_payloads);
}

static int mix_allgathers_and_rounds(void *argument)
{
    struct group *group = argument;
    for (int round = 0; round < 12; round++) {
        struct part part = part_in(group, &barrier_collective);
        if (round % 4 == part.rank) {
            collective_start(&part);
            collective_wait(&part, part.call);
        } else {
            EXPECT(!small_allgather(&part, NULL, 0).first == (round % 4 != 3));
            if (round % 4 != 3) {
                collective_start(&part);
                collective_wait(&part, part.call);
            }
        }
    }
    return 0;
}

TEST(a_small_allgather_that_one_member_skips_fails_on_all_the_others)
{
    run_on_group(3, mix_allgathers_and_rounds);
}

/* In three rounds of four, one member differs from the others in one way. */
static int agree_or_not(void *argument)
{
    static const struct collective another = {.name = "another"};
    struct group *group = argument;
    for (int round = 0; round < 8 * group->size; round++) {
        struct part part = part_in(group, &barrier_collective);
        if (part.rank == round / 8) {
            part.terms.count = round % 4 == 1;
            part.terms.root = round % 4 == 2;
            part.collective = round % 4 == 3 ? &another : part.collective;
        }
        size_t own = (size_t)round * 100 + (size_t)part.rank, value = own;
        bool is_agreed = collective_agree(&part, &value);
        EXPECT(is_agreed == (round % 4 == 0 || group->size == 1));
        EXPECT(value == (is_agreed ? (size_t)round * 100 : own));
        if (!is_agreed) {
            struct split_part next = {part_in(group, &split_collective), .color = SPLIT_NO_COLOR};
            collective_run(&next.part);
        }
    }
    return 0;
}

TEST(an_agreement_succeeds_on_all_members_or_on_none)
{
    for (int size = 1; size <= SMALL_GROUP_MEMBERS + 2; size++)
        run_on_group(size, agree_or_not);
}

static int split_by_parity(void *argument)
{
    int me = this_pe->number;
    struct split_part own = {.part = part_in(argument, &split_collective),
                             .color = me == 0 ? SPLIT_NO_COLOR : me % 2,
                             .key = me == 1 ? 1 : 0};
    collective_run(&own.part);
    EXPECT(!own.new_group == (me == 0));
    if (me == 0)
        return 0;
    static const int ranks[] = {-1, 2, 0, 0, 1, 1, 2};
    EXPECT(own.new_rank == ranks[me] && group_rank_of(own.new_group, me) == ranks[me]);
    EXPECT(own.new_group->size == 3 && group_rank_of(own.new_group, 0) == -1);
    group_release(own.new_group);
    return 0;
}

TEST(a_split_orders_by_key_and_then_by_rank)
{
    run_on_group(7, split_by_parity);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(any_number_of_rounds_may_be_outstanding),
        CASE(a_small_allgather_shows_each_member_every_payload),
        CASE(a_small_allgather_that_one_member_skips_fails_on_all_the_others),
        CASE(an_agreement_succeeds_on_all_members_or_on_none),
        CASE(a_split_orders_by_key_and_then_by_rank),
    };
    return RUN_CASES(cases);
}
