/* Whole programs on a machine, through the launcher. */
#include "tests/support/harness.h"

#include <stdlib.h>

static struct result run_habit(const char *flags, const char *habit)
{
    return run("oshrun %s %s %s", flags, build("oshcc -O1", "tests/predict/programs/habits.c"),
               habit);
}

static const char *errors_of_success(const char *flags, const char *habit)
{
    struct result result = run_habit(flags, habit);
    assert_status(result, 0);
    assert_contains(result.out, "ok\n");
    return result.err;
}

TEST(every_clock_shows_modelled_time)
{
    struct result result = run("oshrun -np 2 --latency 5s --no-compute %s | sort -u",
                               build("oshc++ -fopenmp", "tests/predict/programs/clocks.cpp"));
    assert_string_equal(result.out, "barrier 5 5 5 5 5 5 5 5 5\n"
                                    "sleeps 3600 3600 3600 3600 3600 3600 3600 3600 0\n"
                                    "timeout 0 0 0 0 0 0 0 0 0\n"
                                    "watching 0 0 0 0 0 0 0 0 0\n");
}

/* The PE's own CPU clock is the measure, so load has no say; the bounds are wide all the same. */
static void assert_compute_ratio(const char *flags, const char *habit, double least, double most)
{
    struct result result = run_habit(flags, habit);
    double ratio = strtod(result.out, NULL);
    if (result.status || ratio < least || ratio > most)
        fail_msg("%s %s:\n%s%s", flags, habit, result.out, result.err);
}

TEST(compute_time_is_measured_and_scaled)
{
    assert_compute_ratio("--machine slingshot", "compute", 0.6, 50);
    assert_compute_ratio("--machine slingshot --cpu-speed 0.01", "compute", 60, 5000);
    assert_compute_ratio("--machine slingshot --no-compute", "compute", 0, 0);
}

TEST(what_threads_compute_counts)
{
    assert_compute_ratio("--machine slingshot", "workers", 0.6, 50);
}

TEST(openmp_does_not_spin_unless_told_to)
{
    assert_contains(run_habit("-np 1 --latency 1us", "policy").out, "passive\n");
    assert_contains(run_habit("-np 1 --latency 1us -x OMP_WAIT_POLICY=active", "policy").out,
                    "active\n");
}

TEST(with_no_compute_time_a_run_repeats_exactly)
{
    const char *flags = "-np 12 --ppn 4 --machine ethernet --no-compute";
    struct result first = run_habit(flags, "tickets"), second = run_habit(flags, "tickets");
    assert_status(first, 0);
    assert_string_equal(first.out, second.out);
    assert_string_equal(first.err, second.err);
}

TEST(threads_may_call_the_library)
{
    errors_of_success("-np 3 --latency 1us", "threads");
}

TEST(a_loop_that_yields_or_naps_lets_time_pass)
{
    assert_lacks(errors_of_success("-np 3 --latency 1us --no-compute", "yield"), "these times");
    errors_of_success("-np 2 --latency 1us --no-compute", "napper");
}

TEST(a_thread_that_ticks_in_the_background_costs_nothing)
{
    errors_of_success("-np 2 --latency 1us --no-compute", "ticker");
}

TEST(pes_that_wait_outside_the_library_go_on)
{
    assert_contains(errors_of_success("-np 3 --latency 1us", "spin"), "these times are rough");
    run_cleanly("mkfifo \"$SCRATCH/fifo\"");
    assert_contains(
        errors_of_success("-np 2 --latency 1us --no-compute -x FIFO=\"$SCRATCH/fifo\"", "kernel"),
        "may not repeat exactly");
}

TEST(a_job_ends_in_every_usual_way)
{
    errors_of_success("-np 3 --latency 1us", "handler");
    assert_status(run_habit("-np 3 --latency 1us", "fail"), 3);
    struct result result = run_habit("-np 3 --latency 1us", "crash");
    assert_int_not_equal(result.status, 0);
    assert_contains(result.err, "shmem_getmem");
}

TEST(a_list_of_counts_gives_a_table)
{
    assert_contains(
        errors_of_success("-np 2,8,64 --machine infiniband --no-compute", "share"),
        "shmemu: strong scaling on infiniband\n"
        "    PEs  nodes      time  speedup  efficiency  computing  communicating  waiting\n"
        "      2      1    500 ms     2.00        100%       100%             0%       0%\n"
        "      8      1    125 ms     8.00        100%       100%             0%       0%\n"
        "     64      2   15.6 ms    63.9");
    assert_contains(
        errors_of_success("-np 1,4 --latency 1us --no-compute", "serial"),
        "      4      4    1.00 s     1.00         25%        25%             0%      75%\n");
    const char *err = errors_of_success("-np 1,4 --weak --latency 1us --no-compute", "serial");
    assert_contains(err, "weak scaling on a network with 1 us and 12.3 GB/s");
    assert_contains(err, "1.00 s     4.00        100%");
}

TEST(four_thousand_pes_work)
{
    assert_contains(errors_of_success("-np 4096 --machine slingshot --no-compute", "share"),
                    "on slingshot, with 4096 PEs on 32 nodes");
}

TEST(flags_that_make_no_sense_are_refused)
{
    static const char *const cases[][2] = {
        {"--machine frontier", "the built-in machines are"},
        {"--machine /bin/sh", "not a text file"},
        {"--latency 2", "with its unit"},
        {"--bandwidth 0", "a rate of at least"},
        {"--no-compute", "needs a machine"},
        {"--machine slingshot --chaos", "does not go with --chaos"},
        {"--machine slingshot --explore", "explore"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct result result = run_habit(cases[index][0], "share");
        assert_status(result, 2);
        assert_contains(result.err, cases[index][1]);
    }
}

/* On modelled time, the calibration must find the machine that it runs on. */
TEST(calibration_finds_the_machine_again)
{
    struct result result = run("oshrun -np 3 --no-compute --machine tests/predict/round.machine %s "
                               "| tee \"$SCRATCH/found\"",
                               build("mpicc -O2", "samples/calibrate.c"));
    assert_contains(result.out, "cores per node = 2\n");
    assert_contains(result.out, "[between nodes]\nlatency = 2.008 us\nsend overhead = 0.1 us\n"
                                "receive overhead = 0.2 us\nbandwidth = 0.99");
    assert_contains(result.out, "eager limit = 1000 bytes\noverlap = yes\n");
    assert_contains(result.out, "[within a node]\nlatency = 0.502 us\n");
    errors_of_success("-np 3 --machine \"$SCRATCH/found\"", "share");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_clock_shows_modelled_time),
        CASE(compute_time_is_measured_and_scaled),
        CASE(what_threads_compute_counts),
        CASE(openmp_does_not_spin_unless_told_to),
        CASE(with_no_compute_time_a_run_repeats_exactly),
        CASE(threads_may_call_the_library),
        CASE(a_loop_that_yields_or_naps_lets_time_pass),
        CASE(a_thread_that_ticks_in_the_background_costs_nothing),
        CASE(pes_that_wait_outside_the_library_go_on),
        CASE(a_job_ends_in_every_usual_way),
        CASE(a_list_of_counts_gives_a_table),
        CASE(four_thousand_pes_work),
        CASE(flags_that_make_no_sense_are_refused),
        CASE(calibration_finds_the_machine_again),
    };
    return RUN_CASES(cases);
}
