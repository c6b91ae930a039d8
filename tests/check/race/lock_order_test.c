/* A window's locks order other accesses: here OpenSHMEM's, with nothing else between them. */
#include "tests/support/ranks.h"

#include <shmem.h>
#include <stdlib.h>

enum way { EXCLUSIVE, SHARED, ALL, EXCLUSIVE_ELSEWHERE, ASSUMED };

static enum way ways[2]; /* by rank */

static void update_under_locks(void)
{
    char *base;
    MPI_Win window;
    shmem_init();
    int *data = shmem_calloc(2, sizeof *data), target = ways[rank] == EXCLUSIVE_ELSEWHERE;
    MPI_Win_allocate(1, 1, MPI_INFO_NULL, WORLD, &base, &window);
    if (ways[rank] == ALL)
        MPI_Win_lock_all(0, window);
    else
        MPI_Win_lock(ways[rank] == SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target,
                     ways[rank] == ASSUMED ? MPI_MODE_NOCHECK : 0, window);
    shmem_int_put(data, (int[]){rank, rank}, 2, 0);
    shmem_quiet();
    if (ways[rank] == ALL)
        MPI_Win_unlock_all(window);
    else
        MPI_Win_unlock(target, window);
    MPI_Win_free(&window);
    shmem_finalize();
}

/* The seeds try both orders of taking them. */
static void assert_verdict(enum way one, enum way other, bool is_race)
{
    ways[0] = one;
    ways[1] = other;
    for (int seed = 1; seed <= 8; seed++) {
        setenv("SHMEMU_CHAOS", case_text("%d", seed), true);
        struct result result = run_ranks_with("SHMEMU_CHECK", "1", 2, update_under_locks);
        if (is_race)
            assert_finding(result, "race", "shmem_int_put");
        else
            assert_clean(result);
    }
}

TEST(locks_that_exclude_each_other_order_their_holders)
{
    assert_verdict(EXCLUSIVE, EXCLUSIVE, false);
    assert_verdict(EXCLUSIVE, SHARED, false);
    assert_verdict(EXCLUSIVE, ALL, false);
    assert_verdict(EXCLUSIVE_ELSEWHERE, ALL, false);
}

TEST(other_locks_order_nothing)
{
    assert_verdict(SHARED, SHARED, true);
    assert_verdict(SHARED, ALL, true);
    assert_verdict(ALL, ALL, true);
    assert_verdict(EXCLUSIVE, EXCLUSIVE_ELSEWHERE, true);
    assert_verdict(EXCLUSIVE, ASSUMED, true);
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(locks_that_exclude_each_other_order_their_holders),
                                       CASE(other_locks_order_nothing)};
    return RUN_CASES(cases);
}
