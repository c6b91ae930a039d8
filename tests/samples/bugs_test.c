/* Each of samples/bugs says in its opening comment how it is run and what it reports, and marks the
 * lines that the report must name. */
#include "core/findings/finding_record.h"
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

static const char *field(const char *source, const char *name)
{
    return run_cleanly("sed -n 's/^ \\* %s: *//p' %s | tr -d '\\n'", name, source);
}

/* Some samples run until a time limit, which must not be too short for this machine. */
static struct result run_sample(const char *source, const char *program, const char *const *parts)
{
    const char *command =
        run_cleanly("sed -E 's/(--timeout|-s INT) [0-9.]+/\\1 $ALLOWED/' <<<'%s %s'",
                    field(source, "Run"), program);
    if (strstr(command, "$ALLOWED"))
        return run_until_reported(command, parts);
    return run("%s", command);
}

static void assert_names(const char *report, const char *part)
{
    for (const char *at = strstr(report, part); at; at = strstr(at + 1, part))
        if (!isdigit((unsigned char)at[strlen(part)]))
            return;
    fail_msg("%s is not in:\n%s", part, report);
}

static void check_sample(const char *source, const char *flags)
{
    const char *parts[MOST_MARKS + 2] = {field(source, "Reports")};
    int lines[MOST_MARKS];
    for (int count = marked_lines(source, "reported", lines); count; count--)
        parts[count] = case_text("%s:%d", basename(source), lines[count - 1]);

    const char *wrapper = strstr(field(source, "Run"), "mpiexec") ? "mpicc" : "oshcc";
    const char *program =
        build(case_text("%s %s %s", wrapper, flags, field(source, "Build")), source);
    struct result result = run_sample(source, program, parts);
    assert_status(result, (int)strtol(field(source, "Status"), NULL, 10));
    for (const char **part = parts; *part; part++)
        assert_names(result.err, *part);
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
