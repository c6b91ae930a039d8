/* Large jobs and limits. Nothing is timed: what grew too fast would run into the timeout. */
#include "tests/support/harness.h"

#include <signal.h>
#include <stdlib.h>

#define SOURCE "tests/scale/programs/large_job.c"

static const char *large_job(void)
{
    return build("oshcc -O1", SOURCE);
}

/* With its page tables. */
static long kibibytes_per_pe(const char *program, const char *scenario, int npes)
{
    char *rest;
    long memory = strtol(
        run_cleanly("ulimit -Sn 1024; oshrun -np %d %s %s", npes, program, scenario), &rest, 10);
    return (memory + atol(rest)) / npes;
}

static void assert_refused(struct result result, const char *limit)
{
    assert_status(result, 2);
    assert_contains(result.err, "shmemu: ");
    assert_contains(result.err, limit);
    assert_string_equal(result.out, "");
}

/* A table of one word for each pair of PEs would add 10 KiB for each. */
TEST(memory_grows_linearly_with_both_interfaces_in_use)
{
    long few = kibibytes_per_pe(large_job(), "everything", 256);
    assert_in_range(few, 1, 128);
    assert_in_range(kibibytes_per_pe(large_job(), "everything", 1536), 1, few + 2);
}

TEST(debug_sections_and_untouched_arrays_are_not_multiplied)
{
    assert_in_range(kibibytes_per_pe(build("oshcc -DBULKY", SOURCE), "idle", 128), 1, 128);
}

TEST(a_hundred_thousand_blocks_or_messages_can_be_pending)
{
    run_cleanly("oshrun -np 1 %s many_blocks", large_job());
    run_cleanly("oshrun -np 2 %s many_messages", large_job());
}

TEST(a_job_on_one_core_keeps_moving)
{
    run_cleanly("cpu=$(taskset -cp $$ | grep -o '[0-9]*$'); for scenario in polling everything; do "
                "taskset -c $cpu oshrun -np 9 %s $scenario || exit; done",
                large_job());
}

TEST(the_default_heap_shrinks_to_fit)
{
    run_cleanly("ulimit -v 4000000; oshrun -np 8 %s large_block", large_job());
    run_cleanly("ulimit -v 4000000; oshrun -np 8 %s everything", large_job());
    run_cleanly("ulimit -v 4000000; oshrun --check -np 8 %s everything", large_job());
    run_cleanly("ulimit -d 200000; oshrun -np 8 %s everything", large_job());
}

TEST(the_default_heap_leaves_room_for_the_stacks)
{
    run_cleanly("ulimit -s 8192 -v 4000000; oshrun -np 300 %s everything", large_job());
}

TEST(stacks_that_cannot_fit_are_refused)
{
    assert_refused(run("ulimit -s 8192 -d 20000; oshrun -np 8 %s", large_job()), "ulimit -d");
}

TEST(a_heap_that_cannot_fit_is_refused)
{
    assert_refused(run("SHMEM_SYMMETRIC_SIZE=900T oshrun -np 2 %s", large_job()),
                   "SHMEM_SYMMETRIC_SIZE");
    assert_refused(run("ulimit -v 4000000; SHMEM_SYMMETRIC_SIZE=1G oshrun -np 8 %s", large_job()),
                   "ulimit -v");
}

TEST(more_pes_than_there_are_mappings_for_are_refused)
{
    if (atol(run_cleanly("cat /proc/sys/vm/max_map_count")) > 7L * 32768)
        skip();
    assert_refused(run("oshrun -np 32768 %s", large_job()), "vm.max_map_count");
}

TEST(a_killed_job_leaves_no_file_and_no_process)
{
    struct result result =
        run("mkdir $SCRATCH/empty; cd $SCRATCH/empty; export TMPDIR=$PWD HOME=$PWD\n"
            "coproc { exec oshrun -np 16 %s forever; }\n"
            "pid=$COPROC_PID; read -r <&${COPROC[0]}\n"
            "cat /proc/$pid/task/*/children; grep -E ' /dev/shm/| /SYSV' /proc/$pid/maps\n"
            "kill -KILL $pid; wait $pid; status=$?; ls -A; exit $status",
            large_job());
    assert_status(result, 128 + SIGKILL);
    assert_string_equal(result.out, "");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(memory_grows_linearly_with_both_interfaces_in_use),
        CASE(debug_sections_and_untouched_arrays_are_not_multiplied),
        CASE(a_hundred_thousand_blocks_or_messages_can_be_pending),
        CASE(a_job_on_one_core_keeps_moving),
        CASE(the_default_heap_shrinks_to_fit),
        CASE(the_default_heap_leaves_room_for_the_stacks),
        CASE(stacks_that_cannot_fit_are_refused),
        CASE(a_heap_that_cannot_fit_is_refused),
        CASE(more_pes_than_there_are_mappings_for_are_refused),
        CASE(a_killed_job_leaves_no_file_and_no_process),
    };
    return RUN_CASES(cases);
}
