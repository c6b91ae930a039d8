/* Every sample of the course checks its own result. It must pass at any size and in every mode, and
 * always print the same. */
#include "tests/support/harness.h"

#include <glob.h>
#include <string.h>

static void for_each_sample(void (*check)(const char *name))
{
    glob_t sources;
    assert_int_equal(glob("samples/[0-9][0-9]_*.c", 0, NULL, &sources), 0);
    for (size_t index = 0; index < sources.gl_pathc; index++) {
        char *name = strchr(sources.gl_pathv[index], '/') + 1;
        *strrchr(name, '.') = '\0';
        check(name);
    }
    globfree(&sources);
}

static void make_samples(const char *folder, const char *flags)
{
    run_cleanly("make -s -j2 -C samples OUT=\"$SCRATCH/%s\" CFLAGS='%s'", folder, flags);
}

static const char *output_of(const char *folder, const char *name, const char *flags, int npes)
{
    const char *output =
        run_cleanly("oshrun -np %d %s \"$SCRATCH/%s/%s\"", npes, flags, folder, name);
    assert_contains(output, "ok\n");
    return output;
}

static void check_sizes(const char *name)
{
    static const int sizes[] = {1, 2, 3, 7, 16, 65};
    for (size_t index = 0; index < COUNT_OF(sizes); index++)
        output_of("plain", name, "", sizes[index]);
}

TEST(pass_on_any_number_of_pes)
{
    make_samples("plain", "-O2 -Wall -Wextra -Werror");
    for_each_sample(check_sizes);
}

static void check_chaos(const char *name)
{
    assert_string_equal(output_of("plain", name, "--chaos=1", 4), output_of("plain", name, "", 4));
    output_of("plain", name, "--repeat 20", 3);
}

TEST(pass_under_chaos)
{
    make_samples("plain", "-O2 -Wall -Wextra -Werror");
    for_each_sample(check_chaos);
}

static void check_races(const char *name)
{
    output_of("checked", name, "--check", 1);
    output_of("checked", name, "--check --report=/dev/null", 5);
}

TEST(have_no_finding_with_their_own_accesses_checked)
{
    make_samples("checked", "-O1 --check");
    for_each_sample(check_races);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(pass_on_any_number_of_pes),
        CASE(pass_under_chaos),
        CASE(have_no_finding_with_their_own_accesses_checked),
    };
    return RUN_CASES(cases);
}
