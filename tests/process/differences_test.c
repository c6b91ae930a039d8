/* Where one process for all PEs would show, the result is a cluster's or there is a finding. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define NOT_FOUND "libnumber.so: cannot open shared object file: No such file or directory\n"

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
    assert_prints(
        shell("oshrun -np 2 sh -c 'LD_LIBRARY_PATH=$PWD/$((2 * PMI_RANK)) ./p open libnumber.so'"),
        "0\n" NOT_FOUND);
    assert_prints(
        shell("oshrun -np 2 sh -c 'LD_LIBRARY_PATH=$PWD/$((2 - PMI_RANK)) ./p open ./far.so'"),
        NOT_FOUND "1\n");
}

TEST(two_libraries_of_one_name_are_a_finding)
{
    assert_finding(shell("oshrun -np 2 ./p open %/near.so"), "shared-process",
                   marked("", source, "open", ""));
    assert_prints(shell("oshrun -np 2 ./p open copies/%/near.so"), "0\n0\n");
    assert_prints(shell("oshrun -np 2 ./p open %/libnumber.so"), "0\n1\n");
}

TEST(another_pes_library_is_not_found_by_its_name)
{
    assert_prints(shell("oshrun -np 2 ./p open 0/libnumber.so libnumber.so"), "0\n" NOT_FOUND);
    assert_prints(shell("oshrun -np 2 ./p open 0/near.so ./far.so"), "0\n" NOT_FOUND);
}

/* Only the system's has no function `number`. */
TEST(nor_does_it_hide_the_systems)
{
    assert_prints(
        shell("library fake.so -Wl,-soname,libanl.so.1 <<<'int number(void) { return 4; }'; "
              "oshrun -np 2 ./p open ./fake.so libanl.so.1"),
        "4\n-1\n");
}

TEST(another_pes_symbols_do_not_complete_a_library)
{
    struct result result =
        shell("library lacking.so <<<'int number(void); int twice(void) "
              "{ return 2 * number(); }'; oshrun -np 2 ./p share 1/libnumber.so ./lacking.so");
    assert_clean(result);
    assert_contains(result.out, "lacking.so: undefined symbol: number\n");
}

/* The second library only needs the first. */
TEST(constructors_run_once_for_each_pe_however_a_library_is_linked)
{
    const char *const flags[] = {"-nostartfiles", "-Wl,-init,number"};
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        assert_prints(
            shell(case_text("library early.so %s <<<'int puts(const char *); "
                            "__attribute__((constructor)) void begin(void) { puts(\"new\"); } "
                            "int number(void) { return 7; }'; "
                            "library user.so -Wl,--no-as-needed $PWD/early.so <<<''; "
                            "oshrun -np 2 ./p open ./early.so; oshrun -np 2 ./p open ./user.so",
                            flags[index])),
            "new\n7\nnew\n7\nnew\n7\nnew\n7\n");
}

/* The loader has room for small ones beside the thread pointer. */
TEST(older_threads_get_new_thread_locals_in_every_model)
{
#ifdef __x86_64__
#define DIALECTS "-mtls-dialect=gnu", "-mtls-dialect=gnu2"
#else
#define DIALECTS "-mtls-dialect=trad", "-mtls-dialect=desc"
#endif
    static const char *const dialects[] = {DIALECTS},
                             both[] = "tests/process/programs/thread_locals.c";
    const char *const flags[] = {
        case_text("-DSIZE=9000 %s", dialects[0]), case_text("-DSIZE=9000 %s", dialects[1]),
        case_text("-DSIZE=8 %s", dialects[1]), "-DSIZE=8 -ftls-model=initial-exec"};
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        run_cleanly("gcc -O2 -shared -fPIC -DLIBRARY %s %s -o $SCRATCH/locals.so && "
                    "oshrun -np 3 %s $SCRATCH/locals.so",
                    flags[index], both, build("oshcc", both));
}

TEST(the_lock_of_a_mapped_file_ends_with_its_pe)
{
    assert_clean(shell("oshrun -np 3 ./p lock"));
}

/* The job has reserved more memory than the machine has. */
TEST(mlockall_fills_no_page)
{
    assert_prints(shell("oshrun -np 2 ./p mlockall"), "0\n");
}

TEST(setsid_succeeds_where_a_wrapper_leads_the_group)
{
    assert_prints(shell("oshrun -np 2 ./p setsid"), "0\n0\n");
    assert_prints(shell("oshrun -np 2 sh -c './p setsid; true'"), "1\n1\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(dlopen_follows_each_wrappers_library_path),
        CASE(two_libraries_of_one_name_are_a_finding),
        CASE(another_pes_library_is_not_found_by_its_name),
        CASE(nor_does_it_hide_the_systems),
        CASE(another_pes_symbols_do_not_complete_a_library),
        CASE(constructors_run_once_for_each_pe_however_a_library_is_linked),
        CASE(older_threads_get_new_thread_locals_in_every_model),
        CASE(the_lock_of_a_mapped_file_ends_with_its_pe),
        CASE(mlockall_fills_no_page),
        CASE(setsid_succeeds_where_a_wrapper_leads_the_group),
    };
    return RUN_CASES(cases);
}
