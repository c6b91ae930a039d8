/* Long runs and many PEs, where the detector collects its records and takes its shortcuts. */
#include "tests/support/harness.h"

#include <malloc.h>
#include <sched.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { WORDS = 16, BINS = 2048, UPDATES = 5000 };

/* Exchanges in every style, none of which ever calls for the earlier ones' records. */
static void exchange(long *data, uint64_t *signal, long *flag, long round)
{
    int next = (shmem_my_pe() + 1) % shmem_n_pes();
    long own[WORDS] = {0};
    shmem_ctx_t context;
    EXPECT(shmem_ctx_create(0, &context) == 0);
    shmem_ctx_long_put_signal_nbi(context, data, own, WORDS, signal, 1, SHMEM_SIGNAL_ADD, next);
    shmem_ctx_fence(context);
    shmem_ctx_long_p(context, flag, round, next);
    shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
    shmem_ctx_destroy(context);
    shmem_long_get(own, data, WORDS, shmem_my_pe());
    shmem_sync_all();
}

static int run_long(void *argument)
{
    /* A sanitizer's allocator has nothing to measure, and is slow. */
    long rounds = mallinfo2().uordblks ? 24000 : 2000;
    size_t *peaks = argument;
    shmem_init();
    long *data = shmem_calloc(WORDS, sizeof *data), *flag = shmem_calloc(1, sizeof *flag);
    uint64_t *signal = shmem_calloc(1, sizeof *signal);
    for (long round = 1; round < rounds; round++) {
        exchange(data, signal, flag, round);
        size_t *peak = &peaks[round >= rounds / 4];
        if (shmem_my_pe() == 0 && round % 500 == 0 && mallinfo2().uordblks > *peak)
            *peak = mallinfo2().uordblks;
    }
    shmem_finalize();
    return 0;
}

TEST(memory_does_not_grow_with_the_run)
{
    size_t peaks[2] = {0};
    assert_pes_succeed(2, run_long, peaks);
    assert_true(peaks[1] < peaks[0] + (2 << 20));
}

static int write_after_many_reads(void *straggler)
{
    shmem_init();
    long *word = shmem_calloc(1, sizeof *word), *count = shmem_calloc(1, sizeof *count);
    bool is_late = straggler && shmem_my_pe() == *(int *)straggler;
    if (is_late)
        shmem_long_atomic_inc(count, 0);
    shmem_long_g(word, 1);
    if (!is_late)
        shmem_long_atomic_inc(count, 0);
    if (shmem_my_pe() == 0) {
        shmem_long_wait_until(count, SHMEM_CMP_EQ, shmem_n_pes());
        shmem_long_p(word, 1, 1);
    }
    shmem_finalize();
    return 0;
}

TEST(one_reader_among_256_is_not_forgotten)
{
    assert_pes_succeed(256, write_after_many_reads, NULL);
    assert_finding(run_pes(256, write_after_many_reads, &(int){137}), "race", "PE 137 ");
}

struct histogram {
    bool fetches;
    int unfinished_pe;
};

/* Each PE's last update of a run tells PE 0 that its put is complete. */
static int count_in_bins(void *argument)
{
    const struct histogram *histogram = argument;
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    long *bins = shmem_calloc(BINS + 1, sizeof *bins),
         *notes = shmem_calloc((size_t)npes, sizeof *notes);
    long copy[BINS];
    uint64_t seed = (uint64_t)me;
    shmem_long_p(&notes[me], 1, 0);
    shmem_fence();
    for (int update = 0; update <= UPDATES; update++) {
        long *bin = &bins[update < UPDATES ? random_below(&seed, BINS) : BINS];
        int pe = update < UPDATES ? (int)random_below(&seed, (uint64_t)npes) : 0;
        if (histogram->fetches)
            shmem_long_atomic_fetch_inc(bin, pe);
        else
            shmem_long_atomic_inc(bin, pe);
    }
    if (me == 0) {
        shmem_long_wait_until(&bins[BINS], SHMEM_CMP_EQ, npes);
        shmem_long_get(copy, notes, (size_t)npes, 0);
    }
    if (me != histogram->unfinished_pe)
        shmem_quiet();
    shmem_sync_all();
    shmem_long_get(copy, bins, BINS, me);
    shmem_finalize();
    return 0;
}

TEST(coalesced_updates_carry_order_and_show_their_races)
{
    assert_pes_succeed(12, count_in_bins, (&(struct histogram){false, -1}));
    assert_pes_succeed(12, count_in_bins, (&(struct histogram){true, -1}));
    assert_finding(run_pes(12, count_in_bins, &(struct histogram){false, 7}), "race",
                   "PE 7 needs shmem_");
}

/* The detector does not see these turns, so they fix the order of a run and carry no order. */
static void await_turn(atomic_int *turn, int wanted)
{
    while (*turn != wanted)
        sched_yield();
}

/* PEs 1 and 2 coalesce their updates. When PE 2 passes over the counter, PE 0 finds there a history
 * that it has seen before. */
static int poll_a_coalesced_counter(void *turn)
{
    enum { ROUNDS = 50 };
    shmem_init();
    int me = shmem_my_pe();
    long *bins = shmem_calloc(BINS + 2, sizeof *bins), *counter = &bins[BINS], *note = counter + 1;
    if (me == 2)
        shmem_long_g(note, 2);
    for (int bin = 0; bin < BINS; bin++) {
        shmem_long_p(&bins[bin], 0, me);
        shmem_quiet(); /* so that each has a history of its own */
    }
    for (int bin = 0; me && bin < BINS; bin++)
        shmem_long_atomic_inc(&bins[bin], me);
    for (int round = 0; round < ROUNDS; round++) {
        await_turn(turn, 3 * round + (me + 2) % 3);
        if (me == 1 || (me == 2 && round == ROUNDS - 1))
            shmem_long_atomic_inc(counter, 0);
        else if (me == 0 && shmem_long_atomic_fetch(counter, 0) > ROUNDS)
            shmem_long_p(note, 1, 2);
        ++*(atomic_int *)turn;
    }
    shmem_finalize();
    return 0;
}

TEST(a_poll_hears_from_coalesced_updates_that_left_no_record)
{
    atomic_int turn = 0;
    assert_pes_succeed(3, poll_a_coalesced_counter, &turn);
}

enum { CONTEXTS = 100 };

/* Each context of PE 0 reads one word, puts a note, and counts it. One may be left unfinished. */
static int share_words_among_contexts(void *unfinished)
{
    shmem_init();
    long *notes = shmem_calloc(CONTEXTS + 2, sizeof *notes), copies[CONTEXTS];
    long *counter = &notes[CONTEXTS], *word = counter + 1;
    shmem_ctx_t contexts[CONTEXTS];
    for (int index = 0; shmem_my_pe() == 0 && index < CONTEXTS; index++) {
        EXPECT(shmem_ctx_create(0, &contexts[index]) == 0);
        shmem_ctx_long_get_nbi(contexts[index], &copies[index], word, 1, 1);
        shmem_ctx_long_p(contexts[index], &notes[index], index, 1);
        shmem_ctx_fence(contexts[index]);
        shmem_ctx_long_atomic_inc(contexts[index], counter, 1);
    }
    if (shmem_my_pe() == 1) {
        shmem_long_wait_until(counter, SHMEM_CMP_EQ, CONTEXTS);
        shmem_long_get(copies, notes, CONTEXTS, 1);
    } else {
        for (int index = 0; index < CONTEXTS; index++)
            if (!unfinished || index != *(int *)unfinished)
                shmem_ctx_destroy(contexts[index]);
        shmem_long_p(word, 1, 1);
    }
    shmem_finalize();
    return 0;
}

TEST(many_contexts_on_one_word_keep_their_order_and_their_first_and_last_races)
{
    assert_pes_succeed(2, share_words_among_contexts, NULL);
    const int unfinished[] = {0, 31, CONTEXTS - 1};
    for (size_t index = 0; index < COUNT_OF(unfinished); index++)
        assert_finding(run_pes(2, share_words_among_contexts, (void *)&unfinished[index]), "race",
                       "shmem_ctx_long_get_nbi");
}

int main(void)
{
    setenv("SHMEMU_CHECK", "1", true);
    const struct CMUnitTest cases[] = {
        CASE(memory_does_not_grow_with_the_run),
        CASE(one_reader_among_256_is_not_forgotten),
        CASE(coalesced_updates_carry_order_and_show_their_races),
        CASE(a_poll_hears_from_coalesced_updates_that_left_no_record),
        CASE(many_contexts_on_one_word_keep_their_order_and_their_first_and_last_races),
    };
    return RUN_CASES(cases);
}
