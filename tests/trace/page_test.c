/* The report page, in headless Chromium. programs/probe.js is added to a real report, uses it as a
 * reader would, and leaves "name: value" lines in its place. */
#include "tests/trace/browser.h"

#define DARK "--force-dark-mode --blink-settings=preferredColorScheme=0"

static const char *probe_report(const char *flags)
{
    run_cleanly(
        "{ cat \"$SCRATCH/report.html\"; echo '<script type=module>';"
        "  cat tests/trace/programs/probe.js; echo '</script>'; } >\"$SCRATCH/probed.html\"");
    const char *page = page_in_browser("probed.html", flags);
    assert_contains(page, "\nprobe: finished\n");
    assert_contains(page, "\nrequests: 0\n");
    return page;
}

TEST(a_page_with_hostile_names_shows_them_and_answers_the_reader)
{
    run_cleanly("source=\"$SCRATCH\"/$'<img src=x onerror=alert(1)>\"\\'\\xff&amp;.c';"
                "sed 's|/\\* PUT \\*/|/* </script><!-- \\xfe */|' " SCENARIOS " >\"$source\" &&"
                "oshcc -O2 \"$source\" -o \"$SCRATCH/<b>é\"");
    assert_clean(run_traced("-np 4", "'./<b>é'",
                            "ring '</script><script>document.title=1</script>' '<!--<script>' "
                            "'@DATA@' $'\\xc3\\xed\\xa0\\x80\\xe2\\x80\\xa8\\\\'"));
    json_decref(read_trace());

    const char *page = probe_report("");
    assert_contains(page, "\ntitle: ‹b›é: shmemu report\n");
    assert_contains(page, "\nforeign elements: 0\n");
    assert_contains(
        page, " ring '‹/script›‹script›document.title=1‹/script›' '‹!--‹script›' @DATA@ '\uFFFD");
    assert_contains(page, "‹img src=x onerror=alert(1)›\"'\uFFFD+amp;.c:");
    assert_contains(page, "/* ‹/script›‹!-- ");
    assert_contains(page, "\ntheme: light, readable\n");

    assert_contains(page, "\nclick: shmem_");
    assert_contains(page,
                    "\nkeys: shmem_init on PE 0, shmem_malloc on PE 0, shmem_long_put on PE 0\n");
    assert_contains(page, "To PE 1 Data 800 bytes Object inbox Previous Next 1 of 12 calls ");
    assert_contains(page, "\nzoom: narrows, redraws, returns\n");
    assert_contains(page, "\nbytes: from 0 8 B 2.34 KiB – 32 B\n");
    assert_contains(page, "\ncalls: from 0 1 3 – 1\n");
    assert_contains(page, "800 B 12 – 9.38 KiB");
}

TEST(a_finding_is_at_the_top_and_marked_in_the_dark_too)
{
    assert_status(run_scenario("-np 3", "fail bad-pe"), 70);
    const char *page = probe_report(DARK);
    assert_contains(page, "\ntheme: dark, readable\n");
    assert_contains(page, "\noutcome: ✗ Ended with status 70: bad-pe\n");
    assert_contains(page, "\nfindings: error[bad-pe]: ");
    assert_contains(page, "\nshown: shmem_long_g on PE 1 scenarios.c:");
    assert_contains(page, "PE 1 stopped here. ▼ Named by the bad-pe finding above.\n");
    assert_contains(page, "\nmarks: drawn\n");
}

TEST(ten_million_calls_on_256_pes_take_little_memory_and_make_a_small_page)
{
    const char *program = build("oshcc -O2", SCENARIOS);
    long idle_kib = atol(run_cleanly("oshrun -np 256 %s many 0", program));
    long kib = atol(
        run_cleanly("oshrun -np 256 --report=\"$SCRATCH/report.html\" %s many 40000", program));
    assert_in_range(kib - idle_kib, 1, 200 << 10); /* keeping every event would take 640 MB */
    assert_string_equal(run_cleanly("find \"$SCRATCH/report.html\" -size -8M -printf small"),
                        "small");

    const char *page = probe_report("");
    assert_contains(page, "left out 9,991,936 of 10,241,792 calls");
    assert_contains(page, "Transferred 78.1 MiB");
    assert_contains(page, "\nclick: shmem_");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_page_with_hostile_names_shows_them_and_answers_the_reader),
        CASE(a_finding_is_at_the_top_and_marked_in_the_dark_too),
        CASE(ten_million_calls_on_256_pes_take_little_memory_and_make_a_small_page),
    };
    return RUN_CASES(cases);
}
