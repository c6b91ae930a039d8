/* A call that repeats an earlier one takes short ways, which must miss nothing. */
#include "tests/support/harness.h"

#include <shmem.h>
#include <stdlib.h>

enum { BINS = 200, PES = 4 };

enum last_update { PROPER, PAST_THE_END, UNWRITTEN, RACING };

/* All come from one line, and the last may be a mistake. */
static int update_bins(void *argument)
{
    enum last_update last = *(enum last_update *)argument;
    shmem_init();
    long *bins = shmem_calloc(BINS, sizeof *bins), *fresh = shmem_malloc(sizeof *fresh);
    long *lasts[] = {[PROPER] = bins,
                     [PAST_THE_END] = bins + BINS,
                     [UNWRITTEN] = fresh,
                     [RACING] = bins + BINS - 1};
    long *volatile word;
    if (shmem_my_pe() == 1)
        shmem_long_g(&bins[BINS - 1], 1);
    for (volatile int bin = 0; shmem_my_pe() == 0 && bin < BINS; bin++) {
        word = bin < BINS - 1 ? &bins[bin] : lasts[last];
        shmem_long_atomic_add(word, 3, 1);
    }
    shmem_barrier_all();
    EXPECT(shmem_long_g(&bins[BINS - 2], 1) == 3);
    shmem_finalize();
    return 0;
}

TEST(the_last_of_many_updates_from_one_line_is_checked_like_the_first)
{
    assert_pes_succeed(2, update_bins, &(enum last_update){PROPER});
    assert_finding(run_pes(2, update_bins, &(enum last_update){PAST_THE_END}), "out-of-bounds",
                   "shmem_long_atomic_add");
    assert_finding(run_pes(2, update_bins, &(enum last_update){UNWRITTEN}), "unwritten-memory",
                   "shmem_long_atomic_add");
    assert_finding(run_pes(2, update_bins, &(enum last_update){RACING}), "race",
                   "shmem_long_atomic_add");
}

/* PE 0 gets from each PE in turn, twice over. In between it puts to the last, and may fence. */
static int get_from_all(void *fences)
{
    shmem_init();
    long *word = shmem_calloc(1, sizeof *word);
    for (volatile int turn = 0; shmem_my_pe() == 0 && turn < 2 * PES; turn++) {
        shmem_long_g(word, turn % PES);
        if (turn == PES - 1)
            shmem_long_p(word, 1, PES - 1);
        if (turn == PES - 1 && fences)
            shmem_fence();
    }
    shmem_finalize();
    return 0;
}

TEST(gets_that_share_a_record_keep_their_targets_apart)
{
    assert_pes_succeed(PES, get_from_all, &(bool){true});
    assert_finding(run_pes(PES, get_from_all, NULL), "race", "in the memory of PE 3");
}

int main(void)
{
    setenv("SHMEMU_CHECK", "1", true);
    const struct CMUnitTest cases[] = {
        CASE(the_last_of_many_updates_from_one_line_is_checked_like_the_first),
        CASE(gets_that_share_a_record_keep_their_targets_apart),
    };
    return RUN_CASES(cases);
}
