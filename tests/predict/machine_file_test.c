#include "predict/machine_file.h"

#include "core/options/units.h"
#include "predict/events.h"
#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void assert_parses(value_parser *parse, const char *text, double expected)
{
    double value = -1;
    if (parse(text, &value) || fabs(value - expected) > 1e-9 * expected)
        fail_msg("\"%s\" gives %g, not %g", text, value, expected);
}

TEST(units_are_read_as_people_type_them)
{
    static const char *const two_microseconds[] = {
        "2us",     "2 us",  " 2 µs\r", "2\u03bcs",       "2 usec",         "2 US",
        "2000 ns", "2e-6s", "0.002ms", "2 microseconds", ".000002 seconds"};
    static const char *const ten_gigabytes[] = {
        "10GB/s",  "10 gb/s", "10000 MB/s", "80Gb/s",   "80 Gbit/s",     "80gbps",
        "80 Gbps", "10 GBps", "1e10 B/s",   "10GB/sec", "10 GBytes / s", "10 GB per second"};
    for (size_t index = 0; index < COUNT_OF(two_microseconds); index++)
        assert_parses(parse_duration, two_microseconds[index], 2000);
    for (size_t index = 0; index < COUNT_OF(ten_gigabytes); index++)
        assert_parses(parse_bandwidth, ten_gigabytes[index], 10);
    assert_parses(parse_duration, "0", 0);
    assert_parses(parse_bandwidth, "1 GiB/s", 1.073741824);
    assert_parses(parse_factor, "0.5x", 0.5);
    size_t bytes;
    assert_null(parse_byte_count("8 KiB", &bytes));
    assert_int_equal(bytes, 8192);
}

TEST(a_missing_or_wrong_unit_is_refused)
{
    static const char *const texts[] = {"",      "2",    "-2us", "us", "2 m",
                                        "2,5us", "10GB", "10G",  "nan"};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        assert_non_null(parse_duration(texts[index], &(double){0}));
        assert_non_null(parse_bandwidth(texts[index], &(double){0}));
    }
    assert_non_null(parse_bandwidth("0 GB/s", &(double){0}));
    assert_non_null(parse_duration("1e999 s", &(double){0}));
    assert_non_null(parse_factor("0", &(double){0}));
}

TEST(a_file_may_be_saved_in_any_usual_way)
{
    struct machine machine;
    assert_true(machine_parse("\r\nName: Café Cluster # ours\r\nCores_Per_Node=32\r\n"
                              "LATENCY\t= 100ns\r\n  bandwidth : 100 Gb/s\r\n\r\n"
                              "[ Within a Node ]\r\neager-limit = 4k\r\noverlap = No",
                              "file", &machine));
    assert_string_equal(machine.name, "Café Cluster");
    assert_int_equal(machine.cores_per_node, 32);
    const struct link *far = &machine.links[BETWEEN_NODES], *near = &machine.links[WITHIN_NODE];
    assert_true(far->latency == 100 && far->bandwidth == 12.5 && far->overlaps);
    assert_true(far->send_overhead + far->receive_overhead <= far->latency);
    assert_true(near->eager_limit == 4096 && !near->overlaps);
}

static int do_nothing(void *unused)
{
    return unused != NULL;
}

static const char *complaints_about(const char *text)
{
    const char *path = case_text("%s/my cluster", scratch_folder());
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
    setenv("SHMEMU_MACHINE", path, true);
    struct result result = run_pes(1, do_nothing, NULL);
    unsetenv("SHMEMU_MACHINE");
    assert_status(result, 2);
    return result.err;
}

TEST(every_mistake_is_named_by_its_line)
{
    const char *err =
        complaints_about("latency = 2\n\nbandwith = 1GB/s\n[node]\nfast\n"
                         "gap = 1ns\ngap = 2ns\ntime for 8K = 3us\ntime for 4K = 2us");
    assert_contains(err, "my cluster:1: latency is \"2\", but must be a time");
    assert_contains(err, "my cluster:3: there is no setting \"bandwith\"");
    assert_contains(err, "my cluster:4: the section is [node]");
    assert_contains(err, "my cluster:5: the line is \"fast\"");
    assert_contains(err, "my cluster:7: gap is set already, on line 6");
    assert_contains(err, "my cluster:9: sizes must be");
    assert_contains(complaints_about("# old\rlatency\u00a0= 1\u00a0us\r\nfast"),
                    "my cluster:3: the line is");
    assert_lacks(complaints_about("latency\u00a0= 1\u00a0us\nfast"), "my cluster:1");
    assert_contains(complaints_about("latency = 1us"), "the bandwidth between nodes is missing");
    assert_contains(complaints_about("latency = 1us\nbandwidth = 1GB/s\nsend overhead = 2us"),
                    "my cluster:3: the overheads are part of the latency");
    assert_contains(complaints_about("latency = 1us\nbandwidth = 1GB/s\ntwo-way bandwidth = 3GB/s"),
                    "my cluster:3: two way bandwidth");
}

TEST(events_come_by_time_and_then_by_order)
{
    enum { COUNT = 500 };
    struct event events[COUNT];
    double times[COUNT], time;
    uint64_t seed = 1;
    for (int posted = 0, taken = 0; taken < COUNT;) {
        if (posted == taken || (posted < COUNT && random_below(&seed, 3))) {
            times[posted] = (double)random_below(&seed, 40);
            events_post(&events[posted], times[posted]);
            posted++;
            continue;
        }
        int first = 0;
        for (int index = 1; index < posted; index++)
            first = times[index] < times[first] ? index : first;
        assert_ptr_equal(events_take(&time), &events[first]);
        assert_true(time == times[first]);
        times[first] = INFINITY;
        taken++;
    }
    assert_null(events_take(&time));
    events_clear();
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(units_are_read_as_people_type_them),    CASE(a_missing_or_wrong_unit_is_refused),
        CASE(a_file_may_be_saved_in_any_usual_way),  CASE(every_mistake_is_named_by_its_line),
        CASE(events_come_by_time_and_then_by_order),
    };
    return RUN_CASES(cases);
}
