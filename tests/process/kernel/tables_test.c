/* What the kernel keeps for a process is each PE's own, however the program was built and run. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <signal.h>
#include <unistd.h>

#define PROGRAMS "tests/process/programs/"
#define BY_HAND " -I$BUILD/include -L$BUILD/lib -Wl,-rpath,$BUILD/lib -loshmem"

static const char outside_source[] = PROGRAMS "outside.c";

static const char *outside(void)
{
    return build("oshcc", outside_source);
}

static const char *no_unshare(void)
{
    return build("cc", PROGRAMS "no_unshare.c");
}

static void run_scenarios(const char *compiler, const char *inputs, const char *launcher)
{
    run_cleanly("tests/process/run-scenarios $SCRATCH %s %s", build(compiler, inputs), launcher);
}

TEST(each_pe_has_its_own)
{
    run_scenarios("oshcc", PROGRAMS "kernel.c", "oshrun");
    run_scenarios("oshcc", PROGRAMS "kernel.c", "oshrun --check");
}

TEST(also_where_unshare_is_refused)
{
    run_scenarios("oshcc", PROGRAMS "kernel.c", case_text("%s oshrun", no_unshare()));
    run_cleanly("%s oshrun -np 1024 %s ranks >/dev/null", no_unshare(), outside());
}

/* Without -fPIC, environ, timezone and signgam are moved into the executable. */
TEST(also_when_fortified_and_built_without_the_wrapper)
{
    run_scenarios("cc -O2 -D_FORTIFY_SOURCE=2", PROGRAMS "kernel.c -lm" BY_HAND, "oshrun");
}

TEST(also_under_the_address_sanitizer)
{
    run_scenarios("oshcc -fsanitize=address", PROGRAMS "kernel.c",
                  case_text("env ASAN_OPTIONS=detect_leaks=0 %s oshrun", no_unshare()));
}

TEST(valgrind_without_unshare_separates_descriptors_and_refuses_a_change_of_folder)
{
    const char *command = case_text("cd $(mktemp -d -p $SCRATCH); %s oshrun -np 2 valgrind -q %s",
                                    no_unshare(), build("oshcc", PROGRAMS "kernel.c"));
    run_cleanly("%s locks", command);
    assert_finding(run("%s folder", command), "shared-process", "chdir");
}

TEST(the_rank_variables_follow_the_nodes)
{
    assert_string_equal(run_cleanly("oshrun --ordered-output -np 3 --ppn 2 %s ranks", outside()),
                        "0/3 0/3 0/2\n1/3 1/3 1/2\n2/3 2/3 0/1\n");
}

TEST(findings_go_to_the_jobs_standard_error)
{
    struct result result = run("oshrun -np 2 %s hidden_mistake", outside());
    assert_finding(result, "bad-pe", "| shmem_int_p(&flag, 1, -1);");
    assert_contains(result.err, "| assert(!shmem_malloc(");
}

TEST(exec_is_a_finding_unless_the_pe_is_alone)
{
    assert_string_equal(run_cleanly("oshrun %s replace", outside()), "replaced\n");
    assert_finding(run("oshrun -np 2 %s replace", outside()), "shared-process",
                   marked("PE 1 at ", outside_source, "exec", " "));
}

TEST(a_change_of_user_is_a_finding_unless_it_fails)
{
    struct result result = run("oshrun -np 2 %s change_user", outside());
    if (geteuid() == 0)
        assert_finding(result, "shared-process",
                       marked("PE 1 at ", outside_source, "seteuid", " "));
    else
        assert_string_equal(result.out, "-1\n");
}

TEST(a_limit_on_cpu_time_warns_and_then_kills)
{
    struct result result = run("oshrun -np 2 %s limit_cpu_time", outside());
    assert_status(result, 128 + SIGKILL);
    assert_string_equal(result.out, "warned\n");
    assert_contains(result.err, "SIGKILL");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_pe_has_its_own),
        CASE(also_where_unshare_is_refused),
        CASE(also_when_fortified_and_built_without_the_wrapper),
        CASE(also_under_the_address_sanitizer),
        CASE(valgrind_without_unshare_separates_descriptors_and_refuses_a_change_of_folder),
        CASE(the_rank_variables_follow_the_nodes),
        CASE(findings_go_to_the_jobs_standard_error),
        CASE(exec_is_a_finding_unless_the_pe_is_alone),
        CASE(a_change_of_user_is_a_finding_unless_it_fails),
        CASE(a_limit_on_cpu_time_warns_and_then_kills),
    };
    return RUN_CASES(cases);
}
