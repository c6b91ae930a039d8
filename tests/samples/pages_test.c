/* Runs the commands that the manual shows. In a block marked "console", a command follows "$ ", and
 * the lines below it must be among what it prints, in order; "..." stands for any text. A command
 * must succeed unless its output is shown to have a line of ours, other than that of --stats, a
 * table or a search that passes. */
#include "core/memory.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

struct session {
    const char *command;
    struct result result;
    const char *unread; /* of its output */
    bool must_fail;
    int commands;
};

static bool matches(const char *pattern, const char *text)
{
    if (strncmp(pattern, "...", 3) == 0)
        return matches(pattern + 3, text) || (*text && *text != '\n' && matches(pattern, text + 1));
    if (!*pattern)
        return !*text || *text == '\n';
    return *pattern == *text && matches(pattern + 1, text + 1);
}

static void expect_line(struct session *session, const char *shown)
{
    if (!*shown || strcmp(shown, "...") == 0)
        return;
    session->must_fail |= strstr(shown, "shmemu: ") == shown && !strstr(shown, "stats") &&
                          !strstr(shown, "explored") && !strstr(shown, " scaling on ");
    while (*session->unread) {
        const char *line = session->unread, *end = strchrnul(line, '\n');
        session->unread = *end ? end + 1 : end;
        if (matches(shown, line))
            return;
    }
    fail_msg("%s\ndid not print \"%s\" in:\n%s", session->command, shown, session->result.out);
}

static void end_command(struct session *session)
{
    if (session->command && (session->result.status != 0) != session->must_fail)
        fail_msg("%s\nended with status %d after:\n%s", session->command, session->result.status,
                 session->result.out);
    session->command = NULL;
}

static void begin_command(struct session *session, const char *command)
{
    end_command(session);
    struct result result = run("cd \"$SCRATCH/samples\"; exec 2>&1; %s", command);
    *session = (struct session){command, result, result.out, false, session->commands + 1};
}

/* Returns the number of commands. */
static int follow_page(const char *path)
{
    run_cleanly("mkdir -p \"$SCRATCH/samples\" && "
                "cp -r samples/*.c samples/*.f90 samples/Makefile samples/*/ \"$SCRATCH/samples\"");
    char *text = format_text("%s", run_cleanly("cat %s", path));
    struct session session = {0};
    bool is_console = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "```", 3) == 0) {
            end_command(&session);
            is_console = strcmp(line, "```console") == 0;
        } else if (is_console && strncmp(line, "$ ", 2) == 0) {
            begin_command(&session, line + 2);
        } else if (is_console && session.command) {
            expect_line(&session, line);
        }
    }
    free(text);
    return session.commands;
}

TEST(the_readme)
{
    assert_true(follow_page("README.md") >= 3);
}

TEST(the_tutorial)
{
    assert_true(follow_page("docs/tutorial.md") >= 20);
}

TEST(the_tutorial_covers_every_sample)
{
    assert_string_equal(run_cleanly("cd samples; for source in [0-9][0-9]_*.c; do "
                                    "grep -q ${source%%.c} "
                                    "../docs/tutorial.md || echo $source; done"),
                        "");
}

TEST(the_page_on_fortran)
{
    assert_true(follow_page("docs/fortran.md") > 0);
}

TEST(the_lessons_on_time)
{
    assert_true(follow_page("docs/timing.md") >= 9);
}

TEST(the_page_on_tracing)
{
    assert_true(follow_page("docs/tracing.md") > 0);
}

TEST(the_page_on_exploring)
{
    assert_true(follow_page("docs/exploring.md") > 0);
}

static const char *in_class(const char *command)
{
    return run_cleanly(
        "mkdir -p \"$SCRATCH/class\" && rm -rf \"$SCRATCH/class/submissions\" &&"
        "sed -n '/^```bash/,/^```$/{/^```/!p}' docs/ci.md >\"$SCRATCH/class/grade\" &&"
        "samples=$PWD/samples && cd \"$SCRATCH/class\" && mkdir submissions && %s",
        command);
}

TEST(the_grading_script_tells_right_from_wrong)
{
    const char *grades = in_class(
        "sample=$samples/02_put_get.c &&"
        "cp \"$sample\" 'submissions/all right.c' && echo 'int main(' >submissions/broken.c &&"
        "sed s/barrier_all/sync_all/ \"$sample\" >submissions/racy.c &&"
        "sed s/100L/200L/ \"$sample\" >submissions/wrong.c &&"
        "oshcc \"$sample\" -o model && oshrun -np 4 ./model >expected.txt && bash grade");
    assert_string_equal(grades, "all right: passed\n"
                                "broken: does not compile\n"
                                "racy: has a finding\n"
                                "wrong: wrong output\n");
}

TEST(the_grading_script_fails_an_answer_that_is_right_by_luck)
{
    const char *grades = in_class(
        "cp \"$samples/bugs/wrong-output.c\" submissions/lucky.c && echo state 2 >expected.txt &&"
        "sed '/state, 1, 1/a shmem_fence();' submissions/lucky.c >submissions/fenced.c &&"
        "bash grade && ls results/lucky.html");
    assert_string_equal(grades, "fenced: passed\nlucky: wrong output\nresults/lucky.html\n");
}

TEST(the_workflow_leaves_the_files_that_it_uploads)
{
    assert_contains(
        run_cleanly(
            "sed -n '/name: Test/,/uses:/s/^ *\\(osh\\)/\\1/p' docs/ci.md >\"$SCRATCH/step\" &&"
            "cp samples/bugs/race.c \"$SCRATCH/prog.c\" && cd \"$SCRATCH\" &&"
            "! bash -e step &>log && test -s report.html && cat findings.sarif"),
        "\"ruleId\": \"race\"");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_readme),
        CASE(the_tutorial),
        CASE(the_tutorial_covers_every_sample),
        CASE(the_page_on_fortran),
        CASE(the_lessons_on_time),
        CASE(the_page_on_tracing),
        CASE(the_page_on_exploring),
        CASE(the_grading_script_tells_right_from_wrong),
        CASE(the_grading_script_fails_an_answer_that_is_right_by_luck),
        CASE(the_workflow_leaves_the_files_that_it_uploads),
    };
    return RUN_CASES(cases);
}
