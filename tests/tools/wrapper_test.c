#include "shmemu.h"
#include "tests/support/harness.h"

/* Commands begin in the scratch folder, beside copies of the test programs. */
#define IN_SCRATCH "set -e; cp tests/tools/programs/*.c \"$SCRATCH\"; cd \"$SCRATCH\"; rm -f ring; "

static void assert_builds_ring(const char *commands)
{
    assert_string_equal(run_cleanly(IN_SCRATCH "%s; oshrun -np 3 ./ring", commands), "ring of 3\n");
}

TEST(both_compilers_build_in_steps_with_no_warning)
{
    assert_builds_ring("oshcc -Werror -c ring.c; oshcc -Werror ring.o -o ring");
    assert_builds_ring("export SHMEMU_CC='env clang'; oshcc -Werror -E ring.c >/dev/null; "
                       "oshcc -Werror -c ring.c; oshcc -Werror ring.o -oring");
}

TEST(a_language_flag_applies_to_the_users_files_only)
{
    assert_builds_ring("oshcc -x c - -o ring <ring.c");
    assert_builds_ring("oshc++ -x c++ ring.c -o ring");
}

TEST(response_files_and_awkward_paths_pass_through)
{
    assert_builds_ring("mkdir -p 'é b'; cp ring.c 'é b/r g.c'; printf -- '-c\\r\\n' >inner; "
                       "echo '@inner \"é b/r g.c\" -o é\\ b/r.o' >outer; "
                       "SHMEMU_CC=clang oshcc -Werror @outer; oshcc 'é b/r.o' -o ring");
    assert_lacks(run_cleanly(IN_SCRATCH "oshcc -show @outer"), "-lshmemu");
    assert_status(run(IN_SCRATCH "echo @loop >loop; oshcc @loop"), 1);
}

TEST(a_clusters_link_line_works)
{
    assert_builds_ring(
        "echo 'not ours' >liboshmem.so; "
        "oshcc -fPIE ring.c -L. -loshmem -lpsma -lsma -lpshmem -lpmpi -lpmpich -lmpi -lc -o ring");
}

TEST(partial_and_shared_links_work)
{
    assert_builds_ring("oshcc -r ring.c -o part.o; oshcc part.o -o ring");
    assert_string_equal(run_cleanly(IN_SCRATCH "echo 'int f(void) { return shmem_my_pe(); }' | "
                                               "oshcc -include shmem.h -shared -Wl,-z,defs -xc - "
                                               "-o libf.so; nm -D libf.so | grep -c ' T f$'"),
                        "1\n");
}

TEST(commands_that_link_nothing_stay_so)
{
    assert_contains(run_cleanly(IN_SCRATCH "oshcc -M ring.c"), "/include/shmem.h");
    assert_contains(run_cleanly(IN_SCRATCH "oshcc -M ranks.c"), "/include/shmemu/mpi.h");
    run_cleanly(IN_SCRATCH "oshcc -fsyntax-only ring.c; oshcc -S ring.c; test -s ring.s");
    run_cleanly(IN_SCRATCH "echo 'int f(void);' >f.h; oshcc f.h; test -s f.h.gch");
    assert_string_equal(run_cleanly("oshcc --version"), run_cleanly("gcc --version"));
    assert_status(run("oshcc -v"), 0);
    assert_contains(run("oshcc").err, "no input files");
    assert_contains(run(IN_SCRATCH "oshcc ring.c -o").err, "missing filename");
}

TEST(a_dry_run_leaves_an_older_output_alone)
{
    assert_status(run(IN_SCRATCH "gcc -c -xc - -o old <<<'int kept;'; cp old ring; "
                                 "oshcc '-###' ring.c -o ring; cmp old ring"),
                  0);
}

TEST(clangs_sanitizers_work_on_many_pes)
{
    assert_builds_ring("SHMEMU_CC=clang oshcc -fsanitize=address,undefined ring.c -o ring");
}

TEST(debug_information_is_a_default)
{
    assert_contains(run_cleanly(IN_SCRATCH "oshcc -S ring.c -o -"), ".debug_line");
    assert_lacks(run_cleanly(IN_SCRATCH "oshcc -S -g0 ring.c -o -"), ".debug_line");
}

TEST(each_call_keeps_its_line_when_optimized)
{
    const char *const compilers[] = {"oshcc -O2", "oshcc -Os", "SHMEMU_CC=clang oshcc -O2"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        const char *program = build(compilers[i], "tests/tools/programs/twin_calls.c");
        for (int choice = 0; choice < 4; choice++) {
            struct result result = run("oshrun '%s' %d", program, choice);
            assert_contains(result.out, "twin_calls.c:");
            assert_finding(result, "bad-pe", result.out);
        }
    }
}

static void assert_refused(const char *command, const char *reason)
{
    struct result result = run(IN_SCRATCH "%s", command);
    assert_status(result, 2);
    assert_contains(result.err, reason);
}

TEST(what_cannot_work_is_refused_with_the_reason)
{
    assert_refused("oshcc -static ring.c", "-static cannot work: each PE");
    assert_refused("oshc++ -static-pie ring.c", "-static-pie cannot work");
    assert_refused("oshcc ring.c -no-pie", "position-independent");
    assert_refused("oshcc ring.c -Wl,-O1,--no-pie", "position-independent");
    assert_refused("echo -static >flags; oshcc ring.c @flags", "-static cannot work");
    assert_refused("oshcc -fsanitize=thread ring.c", "oshcc --check");
    assert_refused("oshcc -m32 ring.c", "64 bits");
    assert_refused("SHMEMU_CC=absent-cc oshcc ring.c", "\"absent-cc\"");
    assert_refused("SHMEMU_CXX=mpicxx oshc++ ring.c", "SHMEMU_CXX names mpicxx");
    assert_refused("oshcc --showme:nothing", "--showme:nothing");
    run_cleanly(IN_SCRATCH "oshcc -c ring.c -o -static");
}

TEST(a_compilers_failure_is_the_wrappers)
{
    struct result result = run(IN_SCRATCH "oshcc -xc - <<<'int f(void); int main() { f(); }'");
    assert_status(result, 1);
    assert_contains(result.err, "undefined reference");
}

TEST(shown_commands_and_flags_build_the_same_program)
{
    assert_builds_ring("cp ring.c 'a $b.c'; shown=$(oshcc -show 'a $b.c' -o ring); test ! -e ring; "
                       "eval \"$shown\"");
    assert_builds_ring("eval clang -Werror $(oshcc --showme:compile) -c ring.c; "
                       "eval clang -Werror ring.o $(oshcc -showme:link) -o ring");
    assert_lacks(run_cleanly("mpicc -compile-info"), "-lshmemu");
    assert_contains(run_cleanly("mpicc -link-info"), "-lshmemu");
    assert_string_equal(run_cleanly("SHMEMU_CXX=clang++ oshCC --showme:command"), "clang++\n");
    assert_contains(run_cleanly("oshcc --showme:version"), SHMEMU_VERSION);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(both_compilers_build_in_steps_with_no_warning),
        CASE(a_language_flag_applies_to_the_users_files_only),
        CASE(response_files_and_awkward_paths_pass_through),
        CASE(a_clusters_link_line_works),
        CASE(partial_and_shared_links_work),
        CASE(commands_that_link_nothing_stay_so),
        CASE(a_dry_run_leaves_an_older_output_alone),
        CASE(clangs_sanitizers_work_on_many_pes),
        CASE(debug_information_is_a_default),
        CASE(each_call_keeps_its_line_when_optimized),
        CASE(what_cannot_work_is_refused_with_the_reason),
        CASE(a_compilers_failure_is_the_wrappers),
        CASE(shown_commands_and_flags_build_the_same_program),
    };
    return RUN_CASES(cases);
}
