/* Journals against plain vector clocks, which copy and join every slot. */
#include "check/race/order/snapshot.h"
#include "tests/support/harness.h"

#include <string.h>

enum { OWNERS = 5, MOST_SLOTS = 61, KEPT = 16, STEPS = 4000 };

struct owner {
    struct clock clock;
    struct journal journal;
    uint64_t model[MOST_SLOTS];
};

struct kept {
    struct snapshot *snapshot;
    uint64_t model[MOST_SLOTS];
};

static bool join_model(uint64_t *model, const uint64_t *other)
{
    bool has_learned = false;
    for (size_t slot = 0; slot < MOST_SLOTS; slot++) {
        has_learned |= other[slot] > model[slot];
        model[slot] = other[slot] > model[slot] ? other[slot] : model[slot];
    }
    return has_learned;
}

static void assert_holds(const struct clock *clock, const uint64_t *model)
{
    for (size_t slot = 0; slot < MOST_SLOTS; slot++)
        assert_int_equal(clock_time(clock, slot), model[slot]);
}

static void keep(struct kept *kept, struct snapshot *snapshot, const uint64_t *model)
{
    snapshot_release(kept->snapshot);
    kept->snapshot = snapshot;
    memcpy(kept->model, model, sizeof kept->model);
}

static void take_step(struct owner *owner, const struct owner *other, struct kept *kept,
                      struct slot_time news, uint64_t choice)
{
    struct journal *journal = &owner->journal;
    if (choice < 6) {
        assert_true(journal_raise(journal, news.slot, news.time));
        owner->model[news.slot] = news.time;
    } else if (choice < 10) {
        keep(kept, journal_snapshot(journal), owner->model);
    } else if (choice < 12) {
        keep(kept, journal_snapshot_with(journal, &news, 1), owner->model);
        kept->model[news.slot] = news.time;
    } else if (choice == 12) {
        assert_int_equal(journal_join(journal, &other->clock),
                         join_model(owner->model, other->model));
    } else if (choice == 13) {
        keep(kept, snapshot_of(&other->clock), other->model);
        assert_int_equal(journal_adopt(journal, kept->snapshot),
                         join_model(owner->model, kept->model));
    } else if (kept->snapshot) {
        assert_int_equal(journal_take_in(journal, kept->snapshot),
                         join_model(owner->model, kept->model));
    }
}

static void compare_with_model(uint64_t seed, uint64_t slots)
{
    struct owner owners[OWNERS] = {0};
    struct kept all_kept[KEPT] = {0};
    for (size_t index = 0; index < OWNERS; index++)
        owners[index].journal = (struct journal){.clock = &owners[index].clock, .source = index};
    for (uint64_t time = 1; time <= STEPS; time++) {
        struct owner *owner = &owners[random_below(&seed, OWNERS)];
        const struct owner *other = &owners[random_below(&seed, OWNERS)];
        struct kept *kept = &all_kept[random_below(&seed, KEPT)];
        struct slot_time news = {random_below(&seed, slots), time << 31};
        take_step(owner, other, kept, news, random_below(&seed, 20));
        assert_holds(&owner->clock, owner->model);
        struct clock expanded = {0};
        if (kept->snapshot)
            snapshot_expand(kept->snapshot, &expanded);
        assert_holds(&expanded, kept->model);
        clock_clear(&expanded);
    }
    for (size_t index = 0; index < OWNERS; index++) {
        journal_clear(&owners[index].journal);
        clock_clear(&owners[index].clock);
    }
    for (size_t index = 0; index < KEPT; index++)
        snapshot_release(all_kept[index].snapshot);
}

TEST(snapshots_hold_and_teach_what_whole_copies_would)
{
    for (uint64_t slots = 1; slots <= MOST_SLOTS; slots += 5)
        compare_with_model(slots, slots);
}

TEST(snapshots_of_single_changes_take_no_more_room_in_a_larger_clock)
{
    for (size_t slots = 10; slots <= 10000; slots *= 10) {
        struct clock clock = {0};
        struct journal journal = {.clock = &clock};
        size_t bytes = 0, count = 2 * slots;
        journal_raise(&journal, slots - 1, 1);
        for (size_t index = 0; index < count; index++) {
            journal_raise(&journal, index % slots, 2 + index);
            bytes += journal_next_size(&journal);
            snapshot_release(journal_snapshot(&journal));
        }
        assert_in_range(bytes / count, 1, 100);
        journal_clear(&journal);
        clock_clear(&clock);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(snapshots_hold_and_teach_what_whole_copies_would),
        CASE(snapshots_of_single_changes_take_no_more_room_in_a_larger_clock),
    };
    return RUN_CASES(cases);
}
