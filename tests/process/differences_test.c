/* Where one process for all PEs would show, the result is a cluster's or there is a finding. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

static const char source[] = "tests/process/programs/differences.c";

/* Folders 0 and 1 each have a libnumber.so that gives their name, and a near.so that needs it, as
 * far.so does with no run path. Folder `copies` has the same, with 0's libnumber.so in both. */
static struct result shell(const char *command)
{
    return run(
        "cd \"$SCRATCH\"; library() { cc -shared -fPIC -xc - -xnone -o \"$@\"; }; "
        "[ -e p ] || { ln -s '%s' p; for n in 0 1; do mkdir $n; "
        "library $n/libnumber.so -Wl,-soname,libnumber.so <<<\"int number(void) { return $n; }\"; "
        "library $n/near.so -Wl,--no-as-needed,-rpath,'$ORIGIN' $n/libnumber.so <<<''; done; "
        "library far.so -Wl,--no-as-needed 0/libnumber.so <<<''; "
        "mkdir copies; cp -r 0 copies/0; cp -r 0 copies/1; }; %s",
        build("oshcc -g", source), command);
}

static void assert_prints(struct result result, const char *out)
{
    assert_clean(result);
    assert_string_equal(result.out, out);
}

TEST(dlopen_follows_each_wrappers_library_path)
{
    assert_prints(
        shell("oshrun -np 2 sh -c 'LD_LIBRARY_PATH=$PWD/$PMI_RANK/ ./p open libnumber.so'"),
        "0\n1\n");
    assert_prints(
        shell("LD_LIBRARY_PATH=. oshrun -np 2 sh -c 'cd $PMI_RANK; ../p open libnumber.so'"),
        "0\n1\n");
    assert_finding(shell("oshrun -np 2 sh -c 'LD_LIBRARY_PATH=$PWD/$PMI_RANK ./p open ./far.so'"),
                   "shared-process", "/1/libnumber.so");
    assert_finding(
        shell("oshrun -np 2 sh -c 'LD_LIBRARY_PATH=$PWD/$((2 * PMI_RANK)) ./p open libnumber.so'"),
        "shared-process", "does not lead there");
}

TEST(two_libraries_of_one_name_are_a_finding)
{
    assert_finding(shell("oshrun -np 2 ./p open %/near.so"), "shared-process",
                   marked("", source, "open", ""));
    assert_prints(shell("oshrun -np 2 ./p open copies/%/near.so"), "0\n0\n");
    assert_prints(shell("oshrun -np 2 ./p open %/libnumber.so"), "0\n1\n");
}

TEST(constructors_that_run_again_are_told_of)
{
    const char *const flags[] = {"-nostartfiles", "-Wl,-init,number"};
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        assert_contains(
            shell(case_text("library early.so %s <<<'__attribute__((constructor)) int number(void) "
                            "{ return 7; }'; oshrun -np 2 ./p open ./early.so",
                            flags[index]))
                .err,
            "the constructors of early.so have run once more");
}

TEST(the_lock_of_a_mapped_file_ends_with_its_pe)
{
    assert_clean(shell("oshrun -np 3 ./p lock"));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(dlopen_follows_each_wrappers_library_path),
        CASE(two_libraries_of_one_name_are_a_finding),
        CASE(constructors_that_run_again_are_told_of),
        CASE(the_lock_of_a_mapped_file_ends_with_its_pe),
    };
    return RUN_CASES(cases);
}
