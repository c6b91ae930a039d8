#include "tests/support/harness.h"

struct mistake {
    const char *scenario, *headline, *detail;
};

static const char *program(void)
{
    return build("oshcc -O2 -g", "tests/check/programs/rules.c");
}

static void expect_findings(const char *kind, const struct mistake *mistakes, size_t count)
{
    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        struct result result = run("oshrun --check -np 2 %s %s", program(), mistake->scenario);
        if (result.status == 0)
            fail_msg("%s went unnoticed", mistake->scenario);
        assert_finding(result, kind, mistake->headline);
        assert_contains(result.err, mistake->detail);
        assert_contains(result.err, " at rules.c:");
    }
}

TEST(overruns_name_the_object_and_the_first_bad_element)
{
    static const struct mistake mistakes[] = {
        {"block", "destination of shmem_long_put runs past the end of its heap block",
         "9 elements, element 8 is the first"},
        {"block_strided", "element 4 is the first", "index 12, but the block holds 10"},
        {"block_blocks", "element 8 is the first", "index 10,"},
        {"block_local", "destination of shmem_long_get runs past", "allocated at rules.c:"},
        {"block_padding", "is past the end of its heap block", "byte 5, but the block has 5"},
        {"block_far", "is in no allocated block", "symmetric heap"},
        {"before_first", "is before the start of its heap block", "index -1,"},
        {"before_second", "is before the start of its heap block", "index -1,"},
        {"shrunk", "is past the end", "index 9, but the block holds 5"},
        {"global", "runs past the end of table", "index 10, but table holds 10"},
        {"global_far", "element 1 is the first", "index 5000, but table holds 10"},
        {"global_padding", "is past the end of odd", "index 3,"},
        {"atomic", "destination of shmem_long_atomic_inc", "index 1,"},
        {"watch", "variable of shmem_long_test_some", "element 9 is the first"},
        {"fcollect", "destination of shmem_long_fcollect", "12 elements, element 10"},
        {"collect", "destination of shmem_long_collect", "11 elements, element 10"},
    };
    expect_findings("out-of-bounds", mistakes, COUNT_OF(mistakes));
}

TEST(a_freed_block_is_not_used)
{
    static const struct mistake mistakes[] = {
        {"freed", "source of shmem_long_g is in a block that was freed", "freed at rules.c:"},
        {"freed_local", "source of shmem_long_put", "freed at rules.c:"},
        {"freed_lock", "lock of shmem_set_lock", "freed at rules.c:"},
        {"moved", "source of shmem_long_g", "freed at rules.c:"},
    };
    expect_findings("use-after-free", mistakes, COUNT_OF(mistakes));
}

TEST(arguments_are_aligned_and_apart)
{
    static const struct mistake mistakes[] = {
        {"misaligned", "destination of shmem_put32 is misaligned", "multiple of 4"},
        {"misaligned_atomic", "is misaligned", "multiple of 8"},
        {"stride", "stride", "shmem_long_iput"},
        {"overlap", "destination and the source of shmem_long_put overlap", "table[2]"},
        {"overlap_strided", "overlap", "local[3]"},
        {"overlap_pointer", "overlap", "table[0]"},
        {"overlap_signal", "destination and the signal", "byte 24 of the destination"},
        {"overlap_collective", "shmem_long_fcollect overlap", "table[0]"},
        {"overlap_work", "source and the pWrk", "work[0]"},
    };
    expect_findings("bad-argument", mistakes, COUNT_OF(mistakes));
}

TEST(work_arrays_are_ready_and_large_enough)
{
    static const struct mistake mistakes[] = {
        {"sync_blank", "pSync of shmem_barrier is not initialized", "element 0 is 0"},
        {"sync_short", "pSync of shmem_barrier is too small", "room for 2"},
        {"sync_reused", "may still be in use", "other PEs may not have finished"},
        {"work_short", "pWrk of shmem_long_sum_to_all is too small", "may use 9 elements"},
    };
    expect_findings("bad-psync", mistakes, COUNT_OF(mistakes));
}

TEST(members_pass_the_same_objects)
{
    static const struct mistake mistakes[] = {
        {"sync_differs", "different objects as the pSync", "shmem_barrier on syncs[1][0]"},
        {"source_differs", "different objects as the source", "local[1]"},
    };
    expect_findings("collective-mismatch", mistakes, COUNT_OF(mistakes));
}

TEST(threads_keep_their_promises)
{
    static const struct mistake mistakes[] = {
        {"private", "a private context that another thread created", "get_one"},
        {"shared_context", "the same serialized context", "the other thread"},
        {"single", "SHMEM_THREAD_SINGLE", "get_one"},
        {"funneled", "SHMEM_THREAD_FUNNELED", "get_one"},
        {"serialized", "THREAD_SERIALIZED", "the other thread, in shmem_long_wait_until"},
        {"finalizer", "a thread that did not initialize the library", "shmem_finalize"},
        {"team", "a collective on the same team", "the other thread, in shmem_barrier_all"},
    };
    expect_findings("thread-misuse", mistakes, COUNT_OF(mistakes));
}

TEST(calls_at_the_edge_of_the_rules_pass)
{
    static const char *const scenarios[] = {"bounds", "overlaps", "syncs", "threads", "serialized"};
    for (size_t index = 0; index < COUNT_OF(scenarios); index++)
        assert_clean(run("oshrun --check -np 2 %s valid_%s", program(), scenarios[index]));
}

TEST(what_real_libraries_run_passes_without_the_option)
{
    static const char *const scenarios[] = {"block",      "freed",       "misaligned", "overlap",
                                            "sync_blank", "sync_reused", "private",    "funneled"};
    for (size_t index = 0; index < COUNT_OF(scenarios); index++)
        assert_clean(run("oshrun -np 2 %s %s", program(), scenarios[index]));
}

TEST(a_stripped_program_raises_no_false_alarm_and_keeps_its_heap_checks)
{
    run_cleanly("strip -o $SCRATCH/stripped %s", program());
    assert_clean(run("oshrun --check -np 2 $SCRATCH/stripped valid_bounds"));
    assert_clean(run("oshrun --check -np 2 $SCRATCH/stripped valid_syncs"));
    assert_finding(run("oshrun --check -np 2 $SCRATCH/stripped block"), "out-of-bounds",
                   "element 8");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(overruns_name_the_object_and_the_first_bad_element),
        CASE(a_freed_block_is_not_used),
        CASE(arguments_are_aligned_and_apart),
        CASE(work_arrays_are_ready_and_large_enough),
        CASE(members_pass_the_same_objects),
        CASE(threads_keep_their_promises),
        CASE(calls_at_the_edge_of_the_rules_pass),
        CASE(what_real_libraries_run_passes_without_the_option),
        CASE(a_stripped_program_raises_no_false_alarm_and_keeps_its_heap_checks),
    };
    return RUN_CASES(cases);
}
