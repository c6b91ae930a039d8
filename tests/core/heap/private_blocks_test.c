#include "core/heap/private_blocks.h"

#include "tests/support/harness.h"

enum { SLOTS = 64, SLOT_SIZE = 32, STEPS = 20000 };

static char arena[SLOTS][SLOT_SIZE];

static int compare_with_model(void *unused)
{
    (void)unused;
    size_t sizes[SLOTS] = {0};
    uint64_t seed = 1;
    private_blocks_open();
    for (int step = 0; step < STEPS; step++) {
        size_t slot = random_below(&seed, SLOTS);
        if (sizes[slot]) {
            EXPECT(private_block_remove(arena[slot]).size == sizes[slot]);
            sizes[slot] = 0;
        } else {
            sizes[slot] = 1 + random_below(&seed, SLOT_SIZE);
            private_block_add(arena[slot], sizes[slot], &sizes[slot]);
        }
        slot = random_below(&seed, SLOTS);
        size_t byte = random_below(&seed, SLOT_SIZE);
        struct private_block block;
        bool is_found = private_block_find(&arena[slot][byte], &block);
        EXPECT(is_found == (byte < sizes[slot]));
        EXPECT(!is_found || (block.start == arena[slot] && block.size == sizes[slot] &&
                             block.allocated_at == &sizes[slot]));
    }
    return 0;
}

TEST(a_block_is_found_by_each_of_its_bytes_and_no_other)
{
    assert_pes_succeed(1, compare_with_model, NULL);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_block_is_found_by_each_of_its_bytes_and_no_other),
    };
    return RUN_CASES(cases);
}
