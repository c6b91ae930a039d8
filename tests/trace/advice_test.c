#include "tests/trace/outputs.h"
#include "trace/advice.h"

static const char *advice_at(json_t *report, const char *word)
{
    json_t *advice = member(find(member(report, "sites"), "line", line_marked(word)), "advice");
    return json_is_null(advice) ? "" : json_string_value(advice);
}

TEST(loops_that_one_call_could_replace_and_no_others)
{
    assert_clean(run_scenario("-np 3", "loops"));
    json_t *report = read_report_data();
    assert_contains(advice_at(report, "NEIGHBOURS"), "about 64 small gets");
    assert_contains(advice_at(report, "NEIGHBOURS"), "One shmem_getmem could");
    assert_contains(advice_at(report, "COLUMN"), "One shmem_iget32 with a stride of 8");
    assert_contains(advice_at(report, "POLL"), "6000 of these 6000 tests failed");
    assert_contains(advice_at(report, "BLOCKS"), "One shmem_ibput32 with a stride of 8");
    assert_contains(advice_at(report, "SAME"), "the same remote value about 2000 times");
    assert_string_equal(advice_at(report, "SCATTERED"), "");
    assert_string_equal(advice_at(report, "MANY_PES"), "");
    assert_string_equal(advice_at(report, "IN_STEP"), "");
    json_decref(report);
}

TEST(a_barrier_that_always_waits_for_one_pe)
{
    assert_clean(run_scenario("-np 4", "straggler"));
    json_t *report = read_report_data();
    assert_contains(advice_at(report, "STRAGGLER"), "wait here for PE 2.");
    assert_string_equal(advice_at(report, "FINALIZE"), "");
    json_decref(report);
}

enum { MILLISECOND = 1000000 };

/* In a job of two PEs and one second, each made ten calls at a site, and only PE 0 waited. */
static void assert_advice(struct tally of_pe_1, uint64_t waited, const char *expected)
{
    struct tally of_pe_0 = {
        .meets_all = of_pe_1.meets_all, .totals.calls = 10, .next_at_site = &of_pe_1};
    of_pe_1.pe = 1;
    of_pe_1.totals.calls = 10;
    struct site site = {.activity = of_pe_1.activity,
                        .totals = {.calls = 20, .waited = waited},
                        .tallies = &of_pe_0};
    char *advice = advice_for(&(struct profile){.npes = 2, .duration = 1000 * MILLISECOND}, &site);
    if (expected)
        assert_contains(advice ? advice : "", expected);
    else
        assert_null(advice);
    free(advice);
}

TEST(waiting_gets_advice_only_when_it_is_long_and_has_one_cause)
{
    struct tally late = {.activity = ACTIVITY_COLLECTIVE, .meets_all = true, .prompt_calls = 8};
    assert_advice(late, 500 * MILLISECOND, "for PE 1.");
    assert_advice(late, 100 * MILLISECOND, NULL);

    struct tally now_and_then = late, root_of_a_broadcast = late;
    now_and_then.prompt_calls = 6;
    root_of_a_broadcast.meets_all = false;
    assert_advice(now_and_then, 500 * MILLISECOND, NULL);
    assert_advice(root_of_a_broadcast, 500 * MILLISECOND, NULL);

    struct tally lock = {.activity = ACTIVITY_LOCK};
    assert_advice(lock, 500 * MILLISECOND, "queue for this lock for 25% of the job");
    assert_advice(lock, 100 * MILLISECOND, NULL);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(loops_that_one_call_could_replace_and_no_others),
        CASE(a_barrier_that_always_waits_for_one_pe),
        CASE(waiting_gets_advice_only_when_it_is_long_and_has_one_cause),
    };
    return RUN_CASES(cases);
}
