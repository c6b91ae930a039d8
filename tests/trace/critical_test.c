/* The critical path of whole jobs. */
#include "tests/trace/outputs.h"

#define RELAY "tests/trace/programs/relay.c"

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
        CASE(stats_take_no_more_memory_for_a_longer_job),
    };
    return RUN_CASES(cases);
}
