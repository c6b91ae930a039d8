/* Stretches and their tree, against sets of bytes. */
#include "check/race/files/stretches.h"
#include "tests/support/harness.h"

enum { FILE_BYTES = 128, KEPT = 40 };

static struct file_stretch random_stretch(uint64_t *seed)
{
    return stretch_of((struct region){(char *)(uintptr_t)random_below(seed, 60),
                                      1 + random_below(seed, 5), 1 + random_below(seed, 6),
                                      (ptrdiff_t)random_below(seed, 10), 1});
}

static bool has_byte(const struct file_stretch *stretch, uint64_t byte)
{
    return byte >= stretch->start && byte < stretch->end &&
           (byte - stretch->start) % stretch->stride < stretch->block_size;
}

TEST(sharing_is_exact_and_covering_is_safe)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        struct file_stretch one = random_stretch(&seed), other = random_stretch(&seed);
        uint64_t first = 0, found = FILE_BYTES;
        while (first < FILE_BYTES && !(has_byte(&one, first) && has_byte(&other, first)))
            first++;
        assert_int_equal(stretches_share(&one, &other, &found), first < FILE_BYTES);
        assert_int_equal(found, first);
        for (uint64_t byte = 0; stretch_covers(&one, &other) && byte < FILE_BYTES; byte++)
            assert_true(has_byte(&one, byte) || !has_byte(&other, byte));
    }
}

TEST(the_tree_finds_all_that_are_near)
{
    uint64_t seed = 2;
    struct file_stretch kept[KEPT] = {0}, *tree = NULL, *found[KEPT];
    for (int step = 0; step < 5000; step++) {
        struct file_stretch *replaced = &kept[random_below(&seed, KEPT)];
        if (replaced->end)
            stretches_remove(&tree, replaced);
        *replaced = random_stretch(&seed);
        stretches_add(&tree, replaced);
        struct file_stretch wanted = random_stretch(&seed);
        size_t near = 0;
        for (const struct file_stretch *each = kept; each < kept + KEPT; each++)
            near += each->end && each->end >= wanted.start && each->start <= wanted.end;
        assert_int_equal(stretches_near(tree, &wanted, found, KEPT), near);
    }
}

static int depth_of(const struct file_stretch *tree, const struct file_stretch *node)
{
    int depth = 0;
    for (; tree != node; depth++)
        tree = tree->children[node->start > tree->start];
    return depth;
}

TEST(nodes_that_are_used_again_make_a_shallow_tree)
{
    enum { COUNT = 2000, MOST_DEPTH = 60 };
    static struct file_stretch nodes[COUNT];
    struct file_stretch *order[COUNT], *tree = NULL;
    for (uint64_t index = 0; index < COUNT; index++) {
        nodes[index].start = index;
        stretches_add(&tree, &nodes[index]);
    }
    for (size_t index = 0; index < COUNT; index++)
        stretches_remove(&tree, order[index] = tree);
    for (uint64_t index = 0; index < COUNT; index++) {
        order[index]->start = COUNT + index;
        stretches_add(&tree, order[index]);
    }
    for (size_t index = 0; index < COUNT; index++)
        assert_in_range(depth_of(tree, &nodes[index]), 0, MOST_DEPTH);
    for (size_t index = 0; index < COUNT; index++)
        assert_ptr_equal(stretches_dismantle(&tree), order[index]);
    assert_null(tree);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(sharing_is_exact_and_covering_is_safe),
        CASE(the_tree_finds_all_that_are_near),
        CASE(nodes_that_are_used_again_make_a_shallow_tree),
    };
    return RUN_CASES(cases);
}
