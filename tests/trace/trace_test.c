/* --stats and --trace through the launcher. */
#include "tests/trace/outputs.h"

#include <signal.h>

static size_t count_events(json_t *trace, const char *phase, const char *name)
{
    size_t count = 0, index;
    json_t *event;
    json_array_foreach(member(trace, "traceEvents"), index, event) count +=
        text_is(event, "ph", phase) && text_is(event, "name", name);
    return count;
}

static json_t *first_event(json_t *trace, const char *name)
{
    return find(member(trace, "traceEvents"), "name", name);
}

static double time_at(json_t *event, const char *path)
{
    return json_number_value(member(event, path));
}

/* Viewers drop calls that overlap on a track, and arrows that lack an end or go back in time. */
static void assert_well_formed(json_t *trace)
{
    json_t *events = member(trace, "traceEvents"), *event;
    double track_ends[64] = {0};
    size_t index;
    json_array_foreach(events, index, event)
    {
        if (text_is(event, "ph", "X")) {
            double *end = &track_ends[number_at(event, "tid")];
            assert_true(time_at(event, "ts") > *end - 1e-4);
            *end = time_at(event, "ts") + time_at(event, "dur");
        } else if (text_is(event, "ph", "s")) {
            json_t *finish = json_array_get(events, index + 1);
            assert_true(text_is(finish, "ph", "f"));
            assert_int_equal(number_at(finish, "id"), number_at(event, "id"));
            assert_true(time_at(finish, "ts") >= time_at(event, "ts"));
        }
    }
}

/* The table with its runs of spaces closed up. */
static const char *stats_of(const char *compiler, const char *arguments)
{
    return run_cleanly("oshrun -np 4 --stats %s %s 2>&1 >/dev/null | tr -s ' '",
                       build(compiler, SCENARIOS), arguments);
}

TEST(stats_by_routine_line_and_pe)
{
    const char *stats = stats_of("oshcc -O2", "ring");
    assert_contains(stats, "shmemu: stats: 4 PEs, ");
    assert_contains(stats, " 48 calls\n");
    assert_contains(stats, "\n shmem_long_put 12 9600 ");
    assert_contains(stats, "\n shmem_barrier_all 12 0 ");
    char *line = format_text("\n %s shmem_iget32 4 128 ", line_marked("IGET"));
    assert_contains(stats, line);
    assert_contains(stats, "\n calls 12 0 12 12 0 1.00x\n");
    free(line);
}

TEST(stats_without_debug_information_name_the_function)
{
    assert_contains(stats_of("oshcc -O0 -g0", "ring"), "\n ring+0x");
}

TEST(a_call_is_a_complete_event_and_a_transfer_has_an_arrow)
{
    assert_clean(run_scenario("-np 4", "ring"));
    json_t *trace = read_trace();
    assert_well_formed(trace);
    assert_int_equal(number_at(trace, "formatVersion"), 1);
    assert_int_equal(count_events(trace, "M", "thread_name"), 4);
    assert_int_equal(count_events(trace, "X", "shmem_long_put"), 12);
    assert_int_equal(count_events(trace, "X", "shmem_barrier_all"), 12);
    assert_int_equal(count_events(trace, "X", "shmem_malloc"), 4);
    assert_int_equal(count_events(trace, "s", "put"), 12);
    assert_int_equal(count_events(trace, "s", "atomic"), 3);

    json_t *put = first_event(trace, "shmem_long_put");
    assert_int_equal(number_at(put, "pid"), 0);
    assert_int_equal(number_at(put, "args.peer"), 1);
    assert_int_equal(number_at(put, "args.bytes"), 800);
    assert_true(text_is(put, "args.source", line_marked("PUT")));
    assert_int_equal(number_at(first_event(trace, "put"), "pid"), 0);
    assert_int_equal(number_at(first_event(trace, "get"), "pid"), 1);
    json_decref(trace);
}

TEST(mpi_messages_collectives_and_windows)
{
    assert_clean(run_traced("-np 3", build("mpicc -O2", "tests/trace/programs/messages.c"), ""));
    json_t *trace = read_trace(), *report = read_report_data();
    assert_well_formed(trace);
    assert_int_equal(count_events(trace, "X", "MPI_Send"), 3);
    assert_int_equal(count_events(trace, "s", "message"), 3);
    assert_int_equal(count_events(trace, "s", "put"), 3);
    assert_int_equal(number_at(first_event(trace, "message"), "pid"), 2);
    assert_int_equal(number_at(first_event(trace, "MPI_Send"), "args.bytes"), 40);
    assert_int_equal(number_at(first_event(trace, "MPI_Wait"), "args.peer"), 2);
    assert_int_equal(number_at(first_event(trace, "MPI_Allreduce"), "args.bytes"), 12);
    json_t *from_0 = member(report, "matrix.bytes");
    assert_int_equal(json_integer_value(json_array_get(from_0, 1)), 40 + 8);
    assert_int_equal(json_integer_value(json_array_get(from_0, 2)), 4);
    json_decref(trace);
    json_decref(report);
}

TEST(threads_that_follow_each_other_share_a_track)
{
    assert_clean(run_scenario("-np 2", "threads"));
    json_t *trace = read_trace();
    assert_well_formed(trace);
    assert_int_equal(count_events(trace, "M", "thread_name"), 4);
    assert_int_equal(count_events(trace, "X", "shmem_long_p"), 2 * 20 * 10);
    json_decref(trace);
}

static json_t *trace_of_failure(const char *flags, const char *arguments, int status)
{
    struct result result = run_scenario(flags, arguments);
    assert_status(result, status);
    assert_contains(result.err, "shmemu: stats: 2 PEs");
    json_t *trace = read_trace(), *report = read_report_data();
    assert_well_formed(trace);
    assert_int_equal(count_events(trace, "X", "shmem_long_p"), 2);
    assert_int_equal(json_array_size(member(report, "findings")),
                     json_array_size(member(trace, "otherData.findings")));
    json_decref(report);
    return trace;
}

TEST(all_three_are_written_however_the_job_ends)
{
    json_t *trace = trace_of_failure("-np 2 --stats", "fail deadlock", 70);
    json_t *wait = first_event(trace, "shmem_long_wait_until");
    assert_true(json_is_true(member(wait, "args.unfinished")));
    assert_true(time_at(wait, "args.wait_us") > 0);
    assert_contains(json_string_value(json_array_get(member(trace, "otherData.findings"), 0)),
                    "error[deadlock]");
    json_decref(trace);

    json_decref(trace_of_failure("-np 2 --stats", "fail bad-pe", 70));
    json_decref(trace_of_failure("-np 2 --stats", "fail exit", 9));
    trace = trace_of_failure("-np 2 --stats", "fail crash", 128 + SIGABRT);
    assert_int_equal(number_at(trace, "otherData.signal"), SIGABRT);
    json_decref(trace);
}

TEST(pes_that_still_make_calls_at_a_timeout)
{
    struct result result = run("oshrun -np 2 --timeout 0.3 --report=\"$SCRATCH/report.html\" %s "
                               "fail timeout",
                               build("oshcc -O2", SCENARIOS));
    assert_status(result, 124);
    json_t *report = read_report_data();
    assert_non_null(find(member(report, "findings"), "kind", "timeout"));
    json_decref(report);
}

TEST(other_jobs_do_not_load_the_writers)
{
    const char *loads =
        "LD_DEBUG=files oshrun %s %s 2>&1 | grep -c 'calling init.*jansson' || true";
    const char *program = build("oshcc -O2", SCENARIOS);
    assert_string_equal(run_cleanly(loads, "--stats", program), "0\n");
    assert_string_equal(run_cleanly(loads, "--trace=/dev/null", program), "1\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(stats_by_routine_line_and_pe),
        CASE(stats_without_debug_information_name_the_function),
        CASE(a_call_is_a_complete_event_and_a_transfer_has_an_arrow),
        CASE(mpi_messages_collectives_and_windows),
        CASE(threads_that_follow_each_other_share_a_track),
        CASE(all_three_are_written_however_the_job_ends),
        CASE(pes_that_still_make_calls_at_a_timeout),
        CASE(other_jobs_do_not_load_the_writers),
    };
    return RUN_CASES(cases);
}
