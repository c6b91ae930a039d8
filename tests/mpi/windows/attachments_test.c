/* A window's attachments against a plain list. */
#include "mpi/windows/attachments.h"
#include "tests/support/ranks.h"

#include <string.h>

enum { STEPS = 3000, ADDRESSES = 300 };

struct model {
    int count;
    struct span {
        uintptr_t start;
        size_t size;
    } spans[STEPS];
};

static bool model_remove(struct model *model, uintptr_t start)
{
    for (int index = model->count - 1; index >= 0; index--) {
        struct span *span = &model->spans[index];
        if (span->start == start) {
            memmove(span, span + 1, (size_t)(--model->count - index) * sizeof *span);
            return true;
        }
    }
    return false;
}

static bool model_covers(const struct model *model, uintptr_t address)
{
    for (const struct span *span = model->spans; span < model->spans + model->count; span++)
        if (address >= span->start && address < span->start + span->size)
            return true;
    return false;
}

TEST(empty_repeated_and_overlapping_ones_agree_with_a_list)
{
    static struct model model;
    for (uint64_t longest = 1; longest <= 64; longest *= 4) {
        uint64_t seed = longest;
        struct attachments attachments = {0};
        model.count = 0;
        for (int step = 0; step < STEPS; step++) {
            struct span span = {random_below(&seed, ADDRESSES), random_below(&seed, longest + 1)};
            if (!random_below(&seed, 2 + longest / 4)) {
                attachments_add(&attachments, span.start, span.size, (struct call){0});
                model.spans[model.count++] = span;
            } else {
                assert_int_equal(attachments_remove(&attachments, span.start),
                                 model_remove(&model, span.start));
            }
            uintptr_t address = random_below(&seed, ADDRESSES + longest);
            assert_int_equal(attachments_cover(&attachments, address) != NULL,
                             model_covers(&model, address));
        }
        attachments_clear(&attachments);
        for (uintptr_t address = 0; address < ADDRESSES; address++)
            assert_false(attachments_cover(&attachments, address) != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(empty_repeated_and_overlapping_ones_agree_with_a_list)};
    return RUN_CASES(cases);
}
