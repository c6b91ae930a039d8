/* --explore and --replay, through the launcher. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <stdlib.h>
#include <string.h>

#define SOURCE "tests/schedule/programs/explored.c"
#define PROMISES "tests/schedule/programs/promises.c"

static const char *program(void)
{
    return build("oshcc -O1 -g -pthread", SOURCE);
}

static struct result explore(int npes, const char *scene)
{
    return run("oshrun --explore -np %d %s %s", npes, program(), scene);
}

static void assert_count(int npes, const char *scene, int count)
{
    struct result result = explore(npes, scene);
    assert_status(result, 0);
    assert_string_equal(
        result.err, case_text("shmemu: explored all %d schedules (loads and stores went unseen; "
                              "rebuild with `oshcc --check`)\n",
                              count));
}

static void assert_not_all(struct result result, const char *reason)
{
    assert_status(result, 0);
    assert_contains(result.err, case_text(" schedules, not all: %s", reason));
}

/* The flags of the last command that the text gives. */
static const char *replay_flags(const char *text)
{
    const char *start = strstr(text, "to replay this run: oshrun ");
    assert_non_null(start);
    start = strchr(start, '-');
    return case_text("%.*s", (int)(strstr(start, " /") - start), start);
}

static struct result assert_fails_and_replays(int npes, const char *scene, int status)
{
    struct result found = explore(npes, scene);
    assert_status(found, status);
    assert_status(run("oshrun %s %s %s", replay_flags(found.err), program(), scene), status);
    return found;
}

TEST(what_commutes_takes_one_schedule)
{
    assert_count(1, "barriers", 1);
    assert_count(24, "barriers", 1);
    assert_count(70, "histogram", 1);
    assert_count(4, "handover", 1);
}

TEST(each_order_is_run_once)
{
    static const char *const scenes[] = {"draw_ticket",    "take_lock",   "window_lock",
                                         "window_tickets", "global_exit", "spin_lock"};
    for (size_t index = 0; index < COUNT_OF(scenes); index++)
        assert_count(3, scenes[index], 6);
    assert_count(4, "draw_ticket", 24);
    assert_count(4, "elect", 4);
}

TEST(each_answer_is_run_once)
{
    assert_count(4, "wildcards", 6);
    assert_count(4, "matched_probes", 6);
    assert_count(4, "any_flag", 6);
    assert_count(2, "cancel", 2);
    assert_count(4, "some_requests", 13); /* the ordered partitions of three */
}

TEST(a_miss_that_changes_nothing_is_a_wait)
{
    assert_count(2, "polling", 1);
    assert_count(2, "poll_under_lock", 1);
    assert_count(2, "give_up_in_peace", 1);
}

TEST(a_poll_that_nothing_ends_is_a_deadlock)
{
    static const char *const scenes[] = {"poll_in_vain", "poll_under_lock_in_vain",
                                         "fetch_in_vain"};
    for (size_t index = 0; index < COUNT_OF(scenes); index++)
        assert_finding(explore(2, scenes[index]), "deadlock",
                       "polls in a loop that changes nothing");
}

TEST(a_poll_that_gives_up_is_followed)
{
    assert_contains(assert_fails_and_replays(2, "three_tries", 3).err, "(try 3)\n");
    assert_contains(assert_fails_and_replays(2, "many_tries", 3).err, "(try 500)\n");
    assert_not_all(explore(2, "counted_tries"), "a polling loop changes a variable");
}

TEST(sends_are_buffered_and_not)
{
    struct result result = assert_fails_and_replays(3, "buffered_match", 3);
    assert_contains(result.err, "it is buffered\n");
    assert_contains(result.err, "takes the message from PE 2\n");
    assert_finding(explore(3, "mixed_buffering"), "deadlock", "waits in MPI_Send");
}

static const char *swap_of_two_sets(void)
{
    int first[MOST_MARKS], second[MOST_MARKS];
    marked_lines(SOURCE, "first set", first);
    marked_lines(SOURCE, "second set", second);
    return case_text(
        "explored.c:\n  PE 0's shmem_int_atomic_set at line %d arrives after the one at "
        "line %d\nshmemu: to replay",
        *first, *second);
}

TEST(the_story_has_the_fewest_departures)
{
    assert_contains(assert_fails_and_replays(4, "two_sets", 3).err, swap_of_two_sets());
    assert_int_equal(occurrences(assert_fails_and_replays(4, "needle", 3).err, "\n  PE "), 2);
    assert_contains(assert_fails_and_replays(2, "missing_fence", 3).err,
                    "arrives after PE 1's shmem_int_wait_until");
}

TEST(a_failing_chaos_run_has_a_story)
{
    struct result result = run("oshrun --repeat 50 -np 2 %s two_sets", program());
    assert_status(result, 3);
    assert_contains(result.err, swap_of_two_sets());
}

TEST(a_replay_works_with_other_flags)
{
    const char *flags = replay_flags(explore(2, "two_sets").err);
    assert_status(run("oshrun %s --report \"$SCRATCH/r.html\" %s two_sets", flags, program()), 3);
    run_cleanly("test -s \"$SCRATCH/r.html\"");
    struct result debugged =
        run("printf 'run\\nquit\\n' | oshrun --gdb %s %s two_sets", flags, program());
    assert_contains(debugged.err, "arrives after the one at line");
}

TEST(a_replay_refuses_what_it_cannot_repeat)
{
    const char *flags = replay_flags(explore(2, "two_sets").err);
    const char *commands[][2] = {
        {case_text("(cat %s; echo) >\"$SCRATCH/other\"; chmod +x \"$SCRATCH/other\"; oshrun %s "
                   "\"$SCRATCH/other\"",
                   program(), flags),
         "the program has changed"},
        {case_text("oshrun %s -np 3 %s", flags, program()), "found with -np 2"},
        {case_text("oshrun %s0 %s", flags, program()), "must be what --explore printed"},
        {case_text("oshrun --replay=é %s", program()), "must be what --explore printed"},
        {case_text("oshrun --explore --chaos %s", program()), "do not go together"},
        {case_text("oshrun --explore --repeat 2 %s", program()), "do not go together"},
        {case_text("oshrun --explore --gdb %s", program()), "do not go together"},
        {case_text("oshrun --explore=many %s", program()), "a number of runs"}};
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        struct result result = run("%s two_sets", commands[index][0]);
        assert_status(result, 2);
        assert_contains(result.err, commands[index][1]);
    }
}

TEST(not_all_says_why)
{
    struct result limited = run("oshrun --explore=5 -np 4 %s draw_ticket", program());
    assert_not_all(limited, "that is the limit");
    assert_contains(limited.err, "explored 5 schedules");
    assert_contains(run("oshrun --explore=6 -np 3 %s draw_ticket", program()).err,
                    "explored all 6");
    assert_not_all(explore(2, "threads"), "PE 0 starts a thread");
    assert_not_all(explore(3, "early_broadcast"), "there are more where a collective returns");
    assert_not_all(run("oshrun --explore=9 -np 3 %s forgetful 9>\"$SCRATCH/count\"", program()),
                   "the program does not repeat itself");
}

TEST(a_rebuilt_program_has_nothing_unseen)
{
    const char *rebuilt = build("oshcc -O1 -g -pthread --check", SOURCE);
    assert_string_equal(run("oshrun --explore -np 3 %s take_lock", rebuilt).err,
                        "shmemu: explored all 6 schedules\n");
    assert_finding(run("oshrun --explore -np 2 %s missing_fence", rebuilt), "race", "shmem_fence");
}

static void assert_same_lines(const char *one, const char *other)
{
    assert_string_equal(run_cleanly("printf %%s '%s' | sort -u", one),
                        run_cleanly("printf %%s '%s' | sort -u", other));
}

TEST(input_that_cannot_be_kept_is_refused)
{
    struct result result =
        run("ulimit -f 1; yes | oshrun --explore -np 3 %s surroundings", program());
    assert_status(result, 2);
    assert_contains(result.err, "keeps piped input");
}

/* The runs would print different things otherwise. */
TEST(input_time_and_process_repeat)
{
    static const char *const inputs[] = {"echo fine |", "<\"$SCRATCH/input\"", "yes fine |"};
    run_cleanly("echo fine >\"$SCRATCH/input\"");
    for (size_t index = 0; index < COUNT_OF(inputs); index++) {
        struct result result =
            run("%s oshrun --explore -np 3 %s surroundings", inputs[index], program());
        assert_contains(result.err, "explored all 6");
        assert_lacks(result.err, "different");
        assert_int_equal(occurrences(result.out, "fine"), 1);
    }
    struct result found = run("echo ! | oshrun --explore -np 3 %s surroundings", program());
    assert_status(found, 3);
    struct result again =
        run("echo ! | oshrun %s %s surroundings", replay_flags(found.err), program());
    assert_status(again, 3);
    assert_same_lines(again.out, found.out);
}

TEST(runs_that_write_files_take_turns)
{
    struct result result =
        run("cd \"$SCRATCH\"; oshrun --explore -np 4 %s scratch_file", program());
    assert_status(result, 0);
    assert_contains(result.err, "explored all 24");
    assert_contains(run("cd \"$SCRATCH\"; oshrun --explore -np 3 %s shared_file", program()).err,
                    "explored all 6");
}

TEST(the_number_of_cores_changes_nothing)
{
    struct result pinned = run("cpu=$(taskset -cp $$ | grep -o '[0-9]*$'); taskset -c $cpu "
                               "oshrun --explore -np 4 %s needle",
                               program());
    assert_status(pinned, 3);
    assert_string_equal(pinned.err, explore(4, "needle").err);
}

TEST(a_large_job_gets_varied_runs)
{
    assert_status(run("oshrun --explore=100 -np 6 %s early_bug", program()), 3);
}

static const char *promises(void)
{
    return build("oshcc -O1 -g", PROMISES);
}

static struct result explore_promise(int npes, const char *scene)
{
    return run("oshrun --explore -np %d %s %s", npes, promises(), scene);
}

static void assert_all(struct result result, int count)
{
    assert_status(result, 0);
    assert_contains(result.err, case_text("explored all %d schedules", count));
    assert_lacks(result.err, "different");
}

TEST(every_clock_repeats)
{
    assert_all(explore_promise(3, "clocks"), 6);
    struct result found = run("FAIL=1 oshrun --explore -np 2 %s clocks", promises());
    struct result again = run("FAIL=1 oshrun %s %s clocks", replay_flags(found.err), promises());
    assert_status(again, 3);
    assert_same_lines(again.out, found.out);
}

TEST(a_wait_for_a_sleeper_takes_its_time)
{
    assert_all(explore_promise(2, "waiting_takes_time"), 1);
}

TEST(a_pe_may_yield_or_really_sleep)
{
    assert_status(explore_promise(2, "spin_on_yield"), 0);
    assert_all(explore_promise(2, "sleep_beside_child"), 1);
}

TEST(a_collective_is_doubted_just_where_an_early_return_matters)
{
    static const char *const early[] = {"line", "sparse_exchange", "early_test"};
    for (size_t index = 0; index < COUNT_OF(early); index++)
        assert_not_all(explore_promise(3, early[index]), "there are more where a collective");
    assert_all(explore_promise(3, "ring"), 1);
    assert_all(explore_promise(3, "full_exchange"), 1);
    assert_all(explore_promise(3, "rooted_rounds"), 4);
}

TEST(a_loop_that_only_a_load_ends_is_not_all)
{
    assert_not_all(explore_promise(2, "spin_on_quiet"), "PE 0 polls with its own loads");
    assert_not_all(explore_promise(2, "spin_on_probe"), "PE 0 polls with its own loads");
    assert_lacks(explore_promise(2, "spin_on_sleep").err, "outside the library");
    assert_all(explore_promise(2, "spin_until_the_end"), 2);
    assert_all(explore_promise(2, "many_quiets"), 2);
}

TEST(an_early_success_hides_no_failure)
{
    assert_all(explore_promise(2, "two_endings"), 1);
    assert_status(explore_promise(3, "two_endings"), 3);
}

TEST(c_atomics_between_pes_are_not_all)
{
    assert_not_all(
        run("oshrun --explore -np 2 %s c_atomics", build("oshcc -O1 -g --check", PROMISES)),
        "PEs can store into each other's memory");
}

TEST(the_verdict_begins_a_line)
{
    assert_contains(run("oshrun --explore -np 1 %s unfinished_line 2>&1", promises()).out,
                    "no end\nshmemu: explored all");
}

TEST(intercommunicators_and_the_newer_requests_are_explored)
{
    assert_all(explore_promise(3, "across_groups"), 2);
    assert_all(explore_promise(2, "newer_requests"), 1);
    assert_all(explore_promise(2, "one_partition"), 1);
    assert_not_all(explore_promise(2, "two_partitions"), "MPI_Parrived asks for one partition");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(what_commutes_takes_one_schedule),
        CASE(each_order_is_run_once),
        CASE(each_answer_is_run_once),
        CASE(a_miss_that_changes_nothing_is_a_wait),
        CASE(a_poll_that_nothing_ends_is_a_deadlock),
        CASE(a_poll_that_gives_up_is_followed),
        CASE(sends_are_buffered_and_not),
        CASE(the_story_has_the_fewest_departures),
        CASE(a_failing_chaos_run_has_a_story),
        CASE(a_replay_works_with_other_flags),
        CASE(a_replay_refuses_what_it_cannot_repeat),
        CASE(not_all_says_why),
        CASE(a_rebuilt_program_has_nothing_unseen),
        CASE(input_that_cannot_be_kept_is_refused),
        CASE(input_time_and_process_repeat),
        CASE(runs_that_write_files_take_turns),
        CASE(the_number_of_cores_changes_nothing),
        CASE(a_large_job_gets_varied_runs),
        CASE(every_clock_repeats),
        CASE(a_wait_for_a_sleeper_takes_its_time),
        CASE(a_pe_may_yield_or_really_sleep),
        CASE(a_collective_is_doubted_just_where_an_early_return_matters),
        CASE(a_loop_that_only_a_load_ends_is_not_all),
        CASE(an_early_success_hides_no_failure),
        CASE(c_atomics_between_pes_are_not_all),
        CASE(the_verdict_begins_a_line),
        CASE(intercommunicators_and_the_newer_requests_are_explored),
    };
    return RUN_CASES(cases);
}
