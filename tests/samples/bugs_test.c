/* Each of samples/bugs says in its opening comment how it is run and what it reports, and marks the
 * lines that the report must name. */
#include "core/findings/finding_log.h"
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *field(const char *source, const char *name)
{
    return run_cleanly("sed -n 's/^ \\* %s: *//p' %s | tr -d '\\n'", name, source);
}

static void assert_names_line(const char *report, const char *source, int line)
{
    char place[128];
    size_t length = (size_t)snprintf(place, sizeof place, "%s:%d", basename(source), line);
    for (const char *at = strstr(report, place); at; at = strstr(at + 1, place))
        if (!strchr("0123456789", at[length]))
            return;
    fail_msg("%s is not in:\n%s", place, report);
}

static void check_sample(const char *source, const char *flags)
{
    char compiler[64];
    const char *command = field(source, "Run");
    snprintf(compiler, sizeof compiler, "%s %s", strstr(command, "mpiexec") ? "mpicc" : "oshcc",
             flags);
    struct result result = run("%s %s", command, build(compiler, source));
    assert_contains(result.err, field(source, "Reports"));
    assert_status(result, (int)strtol(field(source, "Status"), NULL, 10));

    int lines[MOST_MARKS];
    for (int count = marked_lines(source, "reported", lines); count--;)
        assert_names_line(result.err, source, lines[count]);
}

static void check_samples(const char *flags)
{
    glob_t sources;
    assert_int_equal(glob("samples/bugs/*.c", 0, NULL, &sources), 0);
    for (size_t index = 0; index < sources.gl_pathc; index++)
        check_sample(sources.gl_pathv[index], flags);
    globfree(&sources);
}

TEST(samples_report_their_kind_lines_and_status)
{
    check_samples("-O0");
}

TEST(optimized_samples_report_the_same)
{
    check_samples("-O2");
}

TEST(every_kind_has_a_sample_and_a_row_in_the_manual)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const char *name = finding_kind_name((enum finding_kind)kind);
        run_cleanly("grep -F '[%s]' samples/bugs/%s.c", name, name);
        run_cleanly("grep -F '| [`%s`](../samples/bugs/%s.c)' docs/findings.md", name, name);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(samples_report_their_kind_lines_and_status),
        CASE(optimized_samples_report_the_same),
        CASE(every_kind_has_a_sample_and_a_row_in_the_manual),
    };
    return RUN_CASES(cases);
}
