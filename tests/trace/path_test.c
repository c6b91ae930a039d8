/* Paths as data, against plain sums. */
#include "tests/support/harness.h"
#include "trace/critical/path.h"

enum { LANES = 4, SITES = 30, KEPT = 8 };

struct sums {
    uint64_t computing[SITES][LANES];
};

static void assert_sums(const struct path *path, const struct sums *expected)
{
    size_t links = 0;
    for (const struct path *link = path; link; link = link->earlier)
        links++;
    assert_in_range(links, 1, 2 * SITES);

    struct path *sum = path_sum(path);
    uint64_t total = 0;
    for (const struct path_step *step = sum->steps; step < sum->steps + sum->step_count; step++) {
        uint64_t of_site = 0;
        for (int lane = 0; lane < LANES; lane++)
            of_site += expected->computing[step->site][lane];
        assert_int_equal(step->computing.time, of_site);
        assert_true(step->computing.lead <= expected->computing[step->site][step->computing.pe]);
        total += of_site;
    }
    assert_int_equal(total, path->time);
    path_release(sum);
}

TEST(a_path_holds_the_right_sums_and_stays_short)
{
    struct path_head heads[LANES];
    struct path *kept[KEPT] = {0};
    static struct sums of_heads[LANES], of_kept[KEPT];
    for (int lane = 0; lane < LANES; lane++)
        heads[lane] = (struct path_head){.lane = lane, .pe = lane};

    uint64_t seed = 17;
    for (int step = 0; step < 20000; step++) {
        size_t lane = random_below(&seed, LANES), slot = random_below(&seed, KEPT);
        uint64_t action = random_below(&seed, 8), time = random_below(&seed, 100);
        struct path_head *head = &heads[lane];
        if (action == 0) {
            path_release(kept[slot]);
            kept[slot] = path_so_far(head);
            of_kept[slot] = of_heads[lane];
            assert_sums(kept[slot], &of_kept[slot]);
        } else if (action == 1 && kept[slot]) {
            path_follow(head, kept[slot]);
            of_heads[lane] = of_kept[slot];
        } else {
            uint32_t site = (uint32_t)random_below(&seed, SITES);
            path_extend(head, &path_step_at(head, site)->computing, head->time + time);
            of_heads[lane].computing[site][lane] += time;
        }
    }
    for (size_t slot = 0; slot < KEPT; slot++) {
        assert_sums(kept[slot], &of_kept[slot]);
        path_release(kept[slot]);
    }
    for (int lane = 0; lane < LANES; lane++)
        path_head_destroy(&heads[lane]);
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(a_path_holds_the_right_sums_and_stays_short)};
    return RUN_CASES(cases);
}
