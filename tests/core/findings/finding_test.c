#include "core/findings/finding.h"
#include "core/findings/finding_log.h"
#include "core/job/job.h"
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Stands for a routine of the library. */
static __attribute__((noinline)) struct finding *mistake(enum finding_kind kind)
{
    struct finding *finding = finding_new(kind, "PE %d is given %p", this_pe->number, this_thread);
    finding_site(finding, this_pe->number, THIS_CALL);
    finding_help(finding, "do otherwise");
    return finding;
}

/* Apart, since tests are not compiled with the flags that keep two calls from being merged. */
static __attribute__((noinline)) void stop_elsewhere(void)
{
    finding_stop(mistake(FINDING_BAD_ARGUMENT)); /* one */
}

static int stop_at_two_lines(void *unused __attribute__((unused)))
{
    if (this_pe->number == 2)
        stop_elsewhere();
    finding_stop(mistake(FINDING_BAD_PE)); /* others */
}

TEST(pes_that_make_one_mistake_are_one_entry)
{
    struct result result = run_pes(100, stop_at_two_lines, NULL);
    assert_finding(
        result, "bad-pe",
        marked("\n  PEs 0-1, 3-99 at ", __FILE__, "others", " in stop_at_two_lines()\n"));
    assert_finding(result, "bad-argument", marked("\n  PE 2 at ", __FILE__, "one", " "));
    assert_int_equal(occurrences(result.err, "shmemu: "), 2);
    assert_contains(result.err, "PE 0 is given");
    assert_contains(result.err, " | finding_stop(mistake(FINDING_BAD_PE));");
    assert_contains(result.err, "\n  help: do otherwise\n");
    assert_lacks(result.err, "\033");
}

/* They queue for the reader of debug information, so that each is asleep most of the time. */
TEST(the_job_waits_for_all_that_are_explaining_a_mistake)
{
    assert_finding(run("oshrun -np 500 %s", build("oshcc", "samples/bugs/not-symmetric.c")),
                   "not-symmetric", "PEs 0-499 at ");
}

static int raise_repeatedly(void *argument)
{
    void (*const *raise_finding)(struct finding *) = argument;
    for (int turn = 0; turn < 3; turn++)
        (*raise_finding)(mistake(FINDING_RACE));
    puts("goes on");
    return 0;
}

static struct result run_raising(void (*raise_finding)(struct finding *))
{
    return run_pes(4, raise_repeatedly, &raise_finding);
}

TEST(a_warning_is_printed_once_in_each_job)
{
    for (int round = 0; round < 2; round++) {
        struct result result = run_raising(finding_warn);
        assert_status(result, 0);
        assert_int_equal(occurrences(result.err, "shmemu: warning[race]: "), 1);
    }
}

TEST(a_reported_error_lets_the_job_go_on_to_fail)
{
    struct result result = run_raising(finding_report);
    assert_status(result, 70);
    assert_int_equal(occurrences(result.err, "shmemu: error[race]: "), 1);
    assert_int_equal(occurrences(result.out, "goes on"), 4);
}

TEST(what_is_tolerated_is_an_error_under_check)
{
    assert_contains(run_raising(finding_tolerate).err, "warning[race]");
    setenv("SHMEMU_CHECK", "1", true);
    struct result result = run_raising(finding_tolerate);
    unsetenv("SHMEMU_CHECK");
    assert_finding(result, "race", " at finding_test.c:");
    assert_int_equal(occurrences(result.out, "goes on"), 4);
}

TEST(a_suppressed_error_leaves_no_trace)
{
    setenv("SHMEMU_SUPPRESS", "raise_repeatedly", true);
    struct result result = run_raising(finding_report);
    unsetenv("SHMEMU_SUPPRESS");
    assert_clean(result);
}

TEST(a_suppression_that_missed_a_warning_is_named)
{
    setenv("SHMEMU_SUPPRESS", "raise_repeatedy", true);
    struct result result = run_raising(finding_warn);
    unsetenv("SHMEMU_SUPPRESS");
    assert_status(result, 0);
    assert_contains(result.err, "warning[race]");
    assert_contains(result.err, "the suppression \"raise_repeatedy\" matched no");
}

static int note_each_pe(void *unused __attribute__((unused)))
{
    struct finding *finding = finding_new(FINDING_DEADLOCK, "many notes");
    for (int pe = 0; pe < 1000; pe++)
        finding_site_noted(finding, pe, THIS_CALL, "waits for %d", pe + 1);
    finding_stop(finding);
}

TEST(many_notes_at_one_line_are_cut_short)
{
    struct result result = run_pes(1, note_each_pe, NULL);
    assert_finding(result, "deadlock", "PEs 0-999");
    assert_int_equal(occurrences(result.err, "waits for"), 4);
}

static void append_text(const struct finding *finding, void *out)
{
    assert_true(finding->site_count > 0);
    fputs(finding->text, out);
}

TEST(findings_stay_readable_as_data)
{
    struct result result = run_pes(4, stop_at_two_lines, NULL);
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    findings_visit(append_text, out);
    fclose(out);
    assert_string_equal(text, result.err);
}

static const char *printed_on_terminal(const char *variables)
{
    return run("TERM=xterm %s script -qc 'oshrun -np 2 %s' /dev/null", variables,
               build("oshcc", "samples/bugs/bad-pe.c"))
        .out;
}

TEST(color_is_for_terminals_that_want_it)
{
    assert_contains(printed_on_terminal("NO_COLOR="), "\033[1;31mshmemu: error[bad-pe]:");
    const char *plain = printed_on_terminal("NO_COLOR=1");
    assert_contains(plain, "shmemu: error[bad-pe]:");
    assert_lacks(plain, "\033");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(pes_that_make_one_mistake_are_one_entry),
        CASE(the_job_waits_for_all_that_are_explaining_a_mistake),
        CASE(a_warning_is_printed_once_in_each_job),
        CASE(a_reported_error_lets_the_job_go_on_to_fail),
        CASE(what_is_tolerated_is_an_error_under_check),
        CASE(a_suppressed_error_leaves_no_trace),
        CASE(a_suppression_that_missed_a_warning_is_named),
        CASE(many_notes_at_one_line_are_cut_short),
        CASE(findings_stay_readable_as_data),
        CASE(color_is_for_terminals_that_want_it),
    };
    return RUN_CASES(cases);
}
