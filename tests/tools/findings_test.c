/* --findings. The program's source is in a repository whose path needs escaping. */
#include "tests/support/marks.h"
#include "tests/tools/launching.h"

#include <jansson.h>
#include <string.h>

#define SOURCE "tests/tools/programs/graded.c"
#define SOURCE_URI "src/%C3%A9%20%22%231%22.c"

static json_t *sarif;

static struct result in_project(const char *command)
{
    static bool is_built;
    if (!is_built)
        run_cleanly("mkdir -p \"$SCRATCH/my project\"/{.git,src,build} && source=$PWD/" SOURCE " &&"
                    "cd \"$SCRATCH/my project/build\" && cp \"$source\" '../src/é \"#1\".c' &&"
                    "ln -s ../src link && oshcc link/*.c -o graded");
    is_built = true;
    return run("ulimit -c 0; cd \"$SCRATCH/my project/build\" && { %s; }", command);
}

/* A path of names and indexes, apart by spaces. */
static json_t *at(json_t *value, const char *path)
{
    char *rest = (char *)case_text("%s", path);
    for (const char *step; (step = strsep(&rest, " "));)
        value = json_is_array(value) ? json_array_get(value, (size_t)(*step - '0'))
                                     : json_object_get(value, step);
    if (!value)
        fail_msg("there is no %s", path);
    return value;
}

static const char *text_at(json_t *value, const char *path)
{
    const char *text = json_string_value(at(value, path));
    assert_true(text && *text);
    return case_text("%s", text);
}

/* Reads the file, and checks what GitHub requires. */
static json_t *read_results(void)
{
    json_decref(sarif);
    sarif = json_load_file(case_text("%s/my project/build/out.sarif", scratch_folder()), 0, NULL);
    assert_string_equal(text_at(sarif, "version"), "2.1.0");
    assert_contains(text_at(sarif, "$schema"), "sarif-schema-2.1.0.json");
    assert_string_equal(text_at(sarif, "runs 0 tool driver name"), "shmemu");
    json_t *rules = at(sarif, "runs 0 tool driver rules"), *results = at(sarif, "runs 0 results");
    assert_true(json_is_array(results));
    for (size_t index = 0; index < json_array_size(results); index++) {
        json_t *result = json_array_get(results, index);
        json_t *rule = json_array_get(rules, (size_t)json_integer_value(at(result, "ruleIndex")));
        assert_string_equal(text_at(rule, "id"), text_at(result, "ruleId"));
        text_at(rule, "shortDescription text");
        text_at(rule, "fullDescription text");
        text_at(rule, "help text");
        text_at(result, "message text");
        text_at(result, "locations 0 physicalLocation artifactLocation uri");
        assert_true(
            json_integer_value(at(result, "locations 0 physicalLocation region startLine")));
    }
    return results;
}

static json_t *only_result(const char *arguments, int status, const char *kind)
{
    assert_status(in_project(case_text("exec oshrun --findings out.sarif %s", arguments)), status);
    json_t *results = read_results();
    assert_int_equal(json_array_size(results), 1);
    assert_string_equal(text_at(results, "0 ruleId"), kind);
    return at(results, "0");
}

static int line_of(json_t *location)
{
    assert_string_equal(text_at(location, "physicalLocation artifactLocation uri"), SOURCE_URI);
    return (int)json_integer_value(at(location, "physicalLocation region startLine"));
}

static int line_marked(const char *mark)
{
    int lines[MOST_MARKS] = {0};
    assert_int_equal(marked_lines(SOURCE, mark, lines), 1);
    return lines[0];
}

TEST(no_finding_gives_an_empty_log)
{
    assert_clean(in_project("echo old >out.sarif; oshrun -np 2 --findings out.sarif ./graded"));
    assert_int_equal(json_array_size(read_results()), 0);
    assert_status(in_project("oshrun -np 3 --findings out.sarif ./graded fail"), 3);
    assert_int_equal(json_array_size(read_results()), 0);
    assert_int_equal(json_integer_value(at(sarif, "runs 0 invocations 0 exitCode")), 3);
}

TEST(a_race_has_both_lines_once_for_all_runs)
{
    json_t *race = only_result("-np 2,3 --check --repeat 2 ./graded race", 70, "race");
    int one = line_of(at(race, "locations 0")), other = line_of(at(race, "relatedLocations 0"));
    assert_int_equal(one < other ? one : other, line_marked("put"));
    assert_int_equal(one < other ? other : one, line_marked("get"));
    assert_string_equal(text_at(race, "level"), "error");
    assert_contains(text_at(race, "message text"), "größe[1]");
    assert_contains(text_at(race, "message text"), case_text("[line %d](1)", other));
    assert_contains(text_at(race, "message text"), "found by: oshrun -np 2 --check --chaos=1");
    assert_contains(text_at(sarif, "runs 0 originalUriBaseIds SRCROOT uri"), "/my%20project/");
}

TEST(every_way_to_end_is_written)
{
    assert_int_equal(
        line_of(at(only_result("-np 2,3 ./graded odd", 70, "deadlock"), "locations 0")),
        line_marked("wait"));
    assert_int_equal(line_of(at(only_result("./graded crash", 128 + 6, "crash"), "locations 0")),
                     line_marked("crash"));
    only_result("--timeout 0.05 ./graded spin", 124, "timeout");
    only_result("-np 2 ./graded killed", 128 + 9, "heap-full");
    json_t *warning = only_result("--repeat 3 sh -c './graded warn'", 0, "heap-full");
    assert_string_equal(text_at(warning, "level"), "warning");
    assert_int_equal(line_of(at(warning, "locations 0")), line_marked("warning"));
}

TEST(the_forked_runs_of_a_search_are_heard)
{
    only_result("-np 2,3 --explore ./graded odd", 70, "deadlock");
    only_result("-np 2 --explore ./graded warn", 0, "heap-full");
    in_project("echo state 2 >good");
    const char *program = build("oshcc", "samples/bugs/wrong-output.c");
    json_t *later =
        only_result(case_text("-np 2 --explore --expect good %s", program), 70, "wrong-output");
    const char *command = strstr(text_at(later, "message text"), "found by: ");
    assert_non_null(command);
    assert_finding(in_project(command + strlen("found by: ")), "wrong-output", "+state 1");
}

TEST(users_text_stays_text)
{
    in_project("printf '\"\\\\ {0} [a](1) \\xff</script>' >odd.txt");
    json_t *result = only_result("--expect odd.txt ./graded", 70, "wrong-output");
    assert_contains(text_at(result, "message text"), "\"\\\\ {{0}} \\[a\\](1) \uFFFD</script>");
    assert_true(line_of(at(result, "locations 0")) > line_marked("get"));
}

TEST(a_fingerprint_lasts_while_lines_and_the_tree_move)
{
    const char *path = "partialFingerprints kindAndSourceLines/v1";
    const char *before = text_at(only_result("-np 2 --check ./graded race", 70, "race"), path);
    assert_status(in_project("mkdir -p ../../moved/src && cd ../../moved && mkdir -p .git &&"
                             "{ echo; echo; sed 's/^ *//' ../my*/src/*.c; } >'src/é \"#1\".c' &&"
                             "oshcc src/*.c -o graded &&"
                             "oshrun -np 3 --check --findings '../my project/build/out.sarif' "
                             "./graded race"),
                  70);
    assert_string_equal(text_at(read_results(), case_text("0 %s", path)), before);
    assert_string_not_equal(text_at(only_result("./graded odd", 70, "deadlock"), path), before);
}

TEST(an_old_file_stays_until_the_new_one_is_whole)
{
    assert_string_equal(
        in_project("echo old >out.sarif; oshrun --findings out.sarif cat out.sarif").out, "old\n");
    struct result result = in_project("echo old >out.sarif; (ulimit -f 1; oshrun --findings "
                                      "out.sarif true); echo $?; cat out.sarif; ls *.part");
    assert_contains(result.err, "cannot write the findings to out.sarif");
    assert_string_equal(result.out, "2\nold\n");
}

TEST(a_bad_path_costs_no_run)
{
    assert_refused("--findings no/such/folder echo ran", "cannot write the findings");
    run_cleanly("cp /bin/true \"$SCRATCH/program\"");
    assert_refused("--findings program echo ran", "is a program");
    assert_refused("--findings same --report same echo ran", "cannot both be in");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(no_finding_gives_an_empty_log),
        CASE(a_race_has_both_lines_once_for_all_runs),
        CASE(every_way_to_end_is_written),
        CASE(the_forked_runs_of_a_search_are_heard),
        CASE(users_text_stays_text),
        CASE(a_fingerprint_lasts_while_lines_and_the_tree_move),
        CASE(an_old_file_stays_until_the_new_one_is_whole),
        CASE(a_bad_path_costs_no_run),
    };
    return RUN_CASES(cases);
}
