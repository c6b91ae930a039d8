/* The page of a job with --machine, in headless Chromium. */
#include "tests/trace/browser.h"

#define CURES "tests/trace/programs/cures.c"

static void report_on(const char *name, const char *flags)
{
    assert_status(
        run("oshrun --machine slingshot --no-compute --report=\"$SCRATCH/%s.html\" %s %s %s", name,
            flags, build("oshcc -O2", CURES), name),
        0);
}

TEST(the_page_shows_the_path_the_savings_and_the_scaling)
{
    report_on("gets", "-np 2 --ppn 1");
    report_on("uneven", "-np 4");
    report_on("strong", "-np 1,4,16,64");
    report_on("weak", "-np 1,9,3 --weak");
    const char *seen = read_reports(
        "path:1200:gets path:1200:uneven scaling:1200:strong scaling:1200:weak layout:400:strong");

    assert_contains(
        seen,
        "\nmachine: All times are modelled: they are predicted for the machine \"slingshot\".\n");
    assert_contains(seen, marked("\nsavings: What would help most ", CURES, "GETS",
                                 " makes 4,096 gets of 4 bytes, 68% of the run; one shmem_iget32 "
                                 "would save about 21 ms.\n"));
    assert_contains(seen, marked("\nfirst part: Computing before shmem_barrier_all ", CURES,
                                 "UNEVEN", " – PE 2 50 ms 100%\n"));
    assert_contains(seen, marked(" Held up by PE 2 at ", CURES, "UNEVEN", " "));
    assert_contains(seen, "\npath is drawn on: PE 2\n");

    assert_contains(seen, "\nheading: Strong scaling on slingshot\n"
                          "Time: 1 PE: 65 ms, ideally 65 ms; 4 PEs: 17 ms, ideally 16.3 ms; 16 "
                          "PEs: 5.01 ms, ideally 4.06 ms; ");
    assert_contains(
        seen, "\nSpeedup: 1 PE: 1, ideally 1; 4 PEs: 3.82, ideally 4; 16 PEs: 13, ideally 16; ");
    assert_contains(seen, "; 16 PEs: 81%, ideally 100%; 64 PEs: 50%, ideally 100%\n");
    assert_contains(
        seen,
        "\nheading: Weak scaling on slingshot\n"
        "Time: 1 PE: 8 ms, ideally 8 ms; 3 PEs: 10 ms, ideally 8 ms; 9 PEs: 16 ms, ideally 8 ms\n");
    assert_contains(
        seen, "\nEfficiency: 1 PE: 100%, ideally 100%; 3 PEs: 80%, ideally 100%; 9 PEs: 50%, ");
    assert_int_equal(occurrences(seen, "\nlast point: above, below, below the ideal\n"), 2);
    assert_contains(seen, "\ncut off at 400 px: 0\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(the_page_shows_the_path_the_savings_and_the_scaling)};
    return RUN_CASES(cases);
}
