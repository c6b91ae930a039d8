/* The critical path of whole jobs. */
#include "tests/trace/outputs.h"

#define RELAY "tests/trace/programs/relay.c"
#define CURES "tests/trace/programs/cures.c"
#define MODELLED "--machine slingshot --ppn 1 --no-compute"

enum { MILLISECOND = 1000000 };

/* 0 if the path has no such part. */
static json_int_t time_on_path(json_t *trace, const char *kind, const char *line, int pe)
{
    size_t index;
    json_t *row;
    json_array_foreach(member(trace, "otherData.critical_path"), index, row)
    {
        if (text_is(row, "kind", kind) && text_is(row, "source", line) && member(row, "pe") &&
            number_at(row, "pe") == pe)
            return number_at(row, "time_ns");
    }
    return 0;
}

static void assert_path_is_whole(json_t *trace)
{
    json_int_t sum = 0, duration = number_at(trace, "otherData.duration_ns");
    size_t index;
    json_t *row;
    json_array_foreach(member(trace, "otherData.critical_path"), index, row) sum +=
        number_at(row, "time_ns");
    assert_in_range(sum, duration - duration / 500, duration + duration / 500);
}

static void assert_relay(const char *flags, const char *arguments, json_int_t least,
                         json_int_t most)
{
    static const char *const turns[] = {"put",           "signal",
                                        "increment",     "tested",
                                        "fetched",       "compared",
                                        "lock",          "tested lock",
                                        "window lock",   "all window locks",
                                        "accumulate",    "send",
                                        "large receive", "synchronous receive",
                                        "tested send",   "probed send",
                                        "barrier",       "reduction",
                                        "broadcast",     "rooted reduction",
                                        "scan",          "nonblocking barrier",
                                        "fence"};
    assert_status(run_traced(flags, build("oshcc -O2", RELAY), arguments), 0);
    json_t *trace = read_trace();
    for (size_t turn = 0; turn < COUNT_OF(turns); turn++) {
        json_int_t time =
            time_on_path(trace, "computing", marked("", RELAY, turns[turn], ""), (int)turn % 2);
        if (time < least || time > most)
            fail_msg("the path has %lld ns of the work before the %s", time, turns[turn]);
    }
    assert_path_is_whole(trace);
    json_decref(trace);
}

TEST(by_the_wall_clock_it_passes_through_every_kind_of_synchronization)
{
    assert_relay("-np 2", "wall", MILLISECOND / 4, INT64_MAX);
}

TEST(in_modelled_time_each_turn_is_its_millisecond)
{
    assert_relay("-np 2 " MODELLED, "", MILLISECOND, MILLISECOND + MILLISECOND / 25);
}

static json_t *modelled_trace(const char *flags, const char *program, const char *variant)
{
    char *all_flags = format_text(MODELLED " %s", flags),
         *arguments = format_text("%s %s", program, variant);
    assert_status(run_traced(all_flags, build("oshcc -O2", CURES), arguments), 0);
    free(all_flags);
    free(arguments);
    return read_trace();
}

/* 4,096 round trips of twice 2.6 us, after 10 ms of work. */
TEST(all_three_outputs_are_in_modelled_time_and_say_what_would_help)
{
    struct result result = run_traced("-np 2 --stats " MODELLED, build("oshcc -O2", CURES), "gets");
    assert_contains(result.err, "shmemu: stats: 2 PEs, 31.3 ms, ");
    assert_contains(result.err, " calls, in modelled time on slingshot\n");
    json_t *trace = read_trace();
    assert_true(text_is(trace, "otherData.clock", "modelled"));
    assert_true(text_is(trace, "otherData.machine", "slingshot"));
    json_t *get = find(member(trace, "traceEvents"), "name", "shmem_int_g");
    assert_in_range(json_number_value(member(get, "dur")) * 1000, 5200, 5210);
    assert_in_range(json_number_value(member(get, "ts")), 10000, 10050);
    assert_null(member(get, "args.wait_us"));
    json_decref(trace);
    assert_contains(result.err, marked("\n  what would help most\n  ", CURES, "GETS",
                                       " makes 4,096 gets of 4 bytes, 68% of the run; one "
                                       "shmem_iget32 would save about 21 ms\n"));
}

TEST(the_path_leaves_out_what_the_end_did_not_wait_for)
{
    json_t *trace = modelled_trace("-np 4", "uneven", "");
    assert_int_equal(time_on_path(trace, "computing", marked("", CURES, "UNEVEN", ""), 2),
                     50 * MILLISECOND);
    assert_in_range(number_at(trace, "otherData.totals.wait_ns"), 119 * MILLISECOND,
                    121 * MILLISECOND);
    assert_path_is_whole(trace);
    json_decref(trace);
}

static json_int_t promised_in(json_t *trace)
{
    json_t *first = json_array_get(member(trace, "otherData.savings"), 0);
    return first ? number_at(first, "saving_ns") : 0;
}

static void assert_promise_is_kept(const char *flags, const char *program)
{
    json_t *slow = modelled_trace(flags, program, ""),
           *cured = modelled_trace(flags, program, "cured");
    json_int_t saved =
        number_at(slow, "otherData.duration_ns") - number_at(cured, "otherData.duration_ns");
    if (llabs(promised_in(slow) - saved) > saved / 100)
        fail_msg("%s with %s: promised %lld ns, saved %lld ns", program, flags, promised_in(slow),
                 saved);
    json_decref(slow);
    json_decref(cured);
}

TEST(a_promised_saving_is_what_the_cured_program_saves)
{
    static const char *const programs[] = {"gets", "steps",       "beside", "message",
                                           "puts", "nonblocking", "window", "sends"};
    for (size_t index = 0; index < COUNT_OF(programs); index++)
        assert_promise_is_kept("-np 2", programs[index]);
    run_cleanly("printf '[between nodes]\\nlatency = 2 us\\nbandwidth = 1 GB/s\\ngap = 1 us\\n' "
                ">\"$SCRATCH/queues\"");
    assert_promise_is_kept("-np 2 --machine queues", "puts");
    assert_promise_is_kept("-np 2 --machine queues", "sends");
    assert_promise_is_kept("-np 4", "uneven");
    assert_promise_is_kept("-np 4", "ring");
}

TEST(a_saving_that_another_pe_limits_says_so)
{
    assert_contains(run_traced("-np 2 --stats " MODELLED, build("oshcc -O2", CURES), "beside").err,
                    " 100% of the run; one shmem_iget32 would save about 6.3 ms, until other work "
                    "sets the pace\n");
}

TEST(nothing_is_promised_where_the_cure_would_not_help)
{
    static const char *const programs[] = {"pipeline", "chain"};
    for (size_t index = 0; index < COUNT_OF(programs); index++) {
        json_t *trace = modelled_trace(index ? "-np 4" : "-np 2", programs[index], "");
        assert_int_equal(promised_in(trace), 0);
        json_decref(trace);
    }
}

static long kib_for_stats(const char *steps)
{
    return atol(run_cleanly("oshrun -np 4 --stats %s %s 2>/dev/null",
                            build("oshcc -O2", "tests/trace/programs/steps.c"), steps));
}

TEST(stats_take_no_more_memory_for_a_longer_job)
{
    assert_true(kib_for_stats("10000") - kib_for_stats("100") < 3 << 10);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(by_the_wall_clock_it_passes_through_every_kind_of_synchronization),
        CASE(in_modelled_time_each_turn_is_its_millisecond),
        CASE(all_three_outputs_are_in_modelled_time_and_say_what_would_help),
        CASE(the_path_leaves_out_what_the_end_did_not_wait_for),
        CASE(a_promised_saving_is_what_the_cured_program_saves),
        CASE(a_saving_that_another_pe_limits_says_so),
        CASE(nothing_is_promised_where_the_cure_would_not_help),
        CASE(stats_take_no_more_memory_for_a_longer_job),
    };
    return RUN_CASES(cases);
}
