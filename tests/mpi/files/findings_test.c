/* What whole programs are told about their files. */
#include "tests/support/harness.h"

static struct result play(const char *options, const char *scenario)
{
    const char *program = build("mpicc", "tests/mpi/programs/files.c");
    return run("cd \"$SCRATCH\" && rm -rf data below && mpiexec %s -n 2 %s %s", options, program,
               scenario);
}

static void assert_warning(struct result result, const char *part)
{
    assert_status(result, 0);
    assert_contains(result.err, part);
}

TEST(consistent_accesses_raise_no_alarm)
{
    const char *const scenarios[] = {"synced",      "atomic", "reopened",
                                     "interleaved", "waited", "checked"};
    for (size_t index = 0; index < COUNT_OF(scenarios); index++)
        assert_clean(play("--check", scenarios[index]));
}

TEST(unordered_conflicts_are_races)
{
    assert_finding(play("--check", "no_barrier"), "race", "on byte 12 of the file 'data'");
    assert_finding(play("--check", "overlapping"), "race", "on byte 10 of the file 'data'");
    assert_finding(play("--check", "pending"), "race", "complete MPI_File_iwrite_at first");
}

TEST(order_without_both_syncs_is_a_warning)
{
    assert_warning(play("--check", "barrier"),
                   "MPI_File_write_at is not synced before MPI_File_read_at");
    assert_warning(play("--check", "one_sync"), "warning[race]");
}

TEST(buffers_and_requests_are_checked)
{
    assert_finding(play("--check", "buffer_in_use"), "race", "values[0]");
    assert_finding(play("--check", "overrun"), "out-of-bounds", "MPI_File_write_ordered");
    assert_finding(play("--check", "other_type"), "type-mismatch", "is of MPI_FLOAT");
    assert_finding(play("--check", "closed_early"), "open-request",
                   "MPI_File_iwrite_at is under way");
    assert_status(play("--chaos=1", "closed_early"), 0);
    assert_string_equal(run_cleanly("wc -c <\"$SCRATCH/data\""), "20\n");
    struct result result = play("--check", "left_open");
    assert_warning(result, "the file from MPI_File_open is never closed");
    assert_contains(result.err, "files.c:");
}

TEST(errors_that_the_program_drops_are_reported)
{
    assert_warning(play("", "full"),
                   "ignores that MPI_File_write failed: cannot write to '/dev/full'");
    assert_finding(play("--check", "missing"), "mpi-error",
                   "ignores that MPI_File_open failed: cannot open 'absent'");
    assert_string_equal(play("", "checked").out, "41\n41\n");
}

TEST(each_pe_has_its_own_descriptors_and_folder)
{
    assert_clean(play("", "folders"));
    assert_string_equal(run_cleanly("cat \"$SCRATCH/data\""), "ab");
    assert_warning(play("", "scattered"), "with different files");
    assert_string_equal(run_cleanly("cat \"$SCRATCH/data\""), "a");
}

TEST(a_search_tries_each_order_at_the_shared_pointer)
{
    assert_warning(play("--explore", "appending"), "explored all 2 schedules");
}

TEST(a_modelled_machine_charges_for_an_access)
{
    struct result result = play("--machine ethernet --latency 1s --no-compute", "timed");
    assert_status(result, 0);
    assert_string_equal(result.out, "2\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(consistent_accesses_raise_no_alarm),
        CASE(unordered_conflicts_are_races),
        CASE(order_without_both_syncs_is_a_warning),
        CASE(buffers_and_requests_are_checked),
        CASE(errors_that_the_program_drops_are_reported),
        CASE(each_pe_has_its_own_descriptors_and_folder),
        CASE(a_search_tries_each_order_at_the_shared_pointer),
        CASE(a_modelled_machine_charges_for_an_access),
    };
    return RUN_CASES(cases);
}
