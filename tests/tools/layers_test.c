/* tools/lint/layers.py, on small trees. */
#include "tests/support/harness.h"

/* Each word makes a file: "a.c" is empty, and "a.c:b.h" has one more line, which includes b.h. */
static struct result check_tree(const char *words, const char *folders)
{
    return run("tree=$(mktemp -d -p \"$SCRATCH\") && for word in %s; do "
               "  file=$tree/${word%%%%:*}; mkdir -p \"${file%%/*}\"; touch \"$file\"; "
               "  case $word in *:*) echo \"#include \\\"${word#*:}\\\"\" >>\"$file\";; esac; "
               "done && python3 tools/lint/layers.py --root \"$tree\" %s",
               words, folders);
}

static void assert_fault(const char *words, const char *fault)
{
    struct result result = check_tree(words, "");
    assert_status(result, 1);
    assert_contains(result.err, fault);
}

TEST(a_stack_passes)
{
    assert_clean(check_tree("core/a.h core/a.c:core/a.h core/a.c:stdio.h core/job/b.h:core/a.h "
                            "core/job/b.c:shmemu.h include/mpi.h mpi/deep/c.h:core/job/b.h "
                            "mpi/d.c:mpi/deep/c.h mpi/d.c:mpi.h shmemu.h shmemu.c:core/job/b.h "
                            "tests/e.c:mpi/deep/c.h build/obj/f.c:mpi/deep/c.h",
                            ""));
}

TEST(a_layer_may_not_use_one_above_or_beside_it)
{
    assert_fault("core/heap/a.h core/b.h core/job/c.c:core/b.h core/job/c.c:core/heap/a.h",
                 "core/job/c.c:2: includes core/heap/a.h, but core/job may not use core/heap\n");
    assert_fault("core/job/a.h core/b.c:core/job/a.h", "core may not use core/job");
    assert_fault("shmem/a.h core/job/b.c:shmem/a.h", "core/job may not use shmem");
    assert_fault("shmem/a.h mpi/deep/b.c:shmem/a.h", "mpi may not use shmem");
    assert_fault("mpi/a.h shmem/b.c:../mpi/a.h", "shmem may not use mpi");
    assert_fault("process/a.h pe_threads.c:process/a.h", "pe_threads may not use process");
}

TEST(a_public_header_belongs_to_its_api)
{
    assert_fault("include/shmem.h check/a.c:shmem.h", "check may not use shmem");
    assert_fault("include/mpi.h trace/a.c:mpi.h", "trace may not use mpi");
    assert_fault("include/mpi.h schedule/a.c:mpi.h", "schedule may not use mpi");
}

TEST(a_private_header_stays_in_its_layer)
{
    assert_fault("core/collectives/small_group.h shmem/a.c:core/collectives/small_group.h",
                 "it is private to core/collectives");
}

TEST(a_file_must_have_a_layer)
{
    assert_fault("novel/a.c", "novel/a.c: it is in no layer");
    assert_fault("core/novel/a.c", "core/novel/a.c: it is in no layer");
    assert_fault("novel.h", "novel.h: it is in no layer");
}

TEST(a_source_and_its_header_are_one_module_of_a_cycle)
{
    struct result result = check_tree("mpi/a.h mpi/a.c:mpi/b.h mpi/b.h:c.h mpi/c.h "
                                      "mpi/c.c:mpi/a.h mpi/d.c:mpi/a.h",
                                      "");
    assert_status(result, 1);
    assert_string_equal(result.err, "these modules include each other in a cycle:\n"
                                    "  mpi/a.c:1: includes mpi/b.h\n"
                                    "  mpi/b.h:1: includes mpi/c.h\n"
                                    "  mpi/c.c:1: includes mpi/a.h\n");
}

TEST(only_the_folders_given_are_read)
{
    static const char tree[] = "shmem/a.h mpi/b.c:shmem/a.h";
    assert_clean(check_tree(tree, "shmem ."));
    assert_status(check_tree(tree, "mpi/"), 1);
    assert_status(check_tree(tree, "absent"), 2);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_stack_passes),
        CASE(a_layer_may_not_use_one_above_or_beside_it),
        CASE(a_public_header_belongs_to_its_api),
        CASE(a_private_header_stays_in_its_layer),
        CASE(a_file_must_have_a_layer),
        CASE(a_source_and_its_header_are_one_module_of_a_cycle),
        CASE(only_the_folders_given_are_read),
    };
    return RUN_CASES(cases);
}
