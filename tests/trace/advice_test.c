#include "tests/trace/outputs.h"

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
    assert_contains(advice_at(report, "NEIGHBOURS"), "One shmem_get could");
    assert_contains(advice_at(report, "COLUMN"), "One shmem_iget with a stride of 8");
    assert_contains(advice_at(report, "POLL"), "6000 of these 6000 tests failed");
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

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(loops_that_one_call_could_replace_and_no_others),
        CASE(a_barrier_that_always_waits_for_one_pe),
    };
    return RUN_CASES(cases);
}
