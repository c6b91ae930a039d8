#include "core/interpreter/sites.h"
#include "core/interpreter/stubs.h"
#include "core/symbols/symbols.h"
#include "tests/support/harness.h"

#include <stdio.h>

TEST(files_are_ranked_by_whose_they_are)
{
    static const struct {
        const char *path;
        enum script_rank rank;
    } files[] = {
        {"/home/a/solver.py", SCRIPT_IS_USERS},
        {"/home/a/course/mpi4py/exercise.py", SCRIPT_IS_USERS},
        {"/home/a/bin/solver.py", SCRIPT_IS_USERS},
        {"<string>", SCRIPT_IS_USERS},
        {"/opt/env/lib/python3.13/site-packages/h5py/_hl/files.py", SCRIPT_IS_PACKAGE},
        {"/usr/lib/python3/dist-packages/numpy/core/numeric.py", SCRIPT_IS_PACKAGE},
        {"/opt/env/bin/solver", SCRIPT_IS_COMMAND},
        {"/usr/lib/python3.11/threading.py", SCRIPT_IS_PLUMBING},
        {"/usr/lib64/python3.9/concurrent/futures/thread.py", SCRIPT_IS_PLUMBING},
        {"<frozen importlib._bootstrap>", SCRIPT_IS_PLUMBING},
    };
    for (size_t index = 0; index < COUNT_OF(files); index++)
        assert_int_equal(script_rank_of(files[index].path), files[index].rank);
}

/* Against a table of the answers so far, until no stub is left. */
TEST(each_line_keeps_one_address_of_its_own)
{
    enum { LINES = SITE_STUBS * 5 / 4 };
    static size_t places[LINES]; /* the index plus 1 */
    size_t used = 0;
    uint64_t seed = 1;
    for (int turn = 0; turn < 3 * LINES; turn++) {
        int line = (int)random_below(&seed, LINES);
        if (!places[line])
            places[line] = 1 + (used < SITE_STUBS ? used++ : SITE_STUBS);
        size_t index = script_site_index((struct script_site){"/a/b.py", "f", .line = line});
        assert_int_equal(index, places[line] - 1);
        if (index < SITE_STUBS)
            assert_int_equal(symbols_locate(site_return_address(index))->line, line);
    }
    assert_int_equal(used, SITE_STUBS);
    assert_string_equal(symbols_locate(site_return_address(SITE_STUBS - 1))->file, "b.py");
    assert_null(script_site_at((const void *)puts));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(files_are_ranked_by_whose_they_are),
        CASE(each_line_keeps_one_address_of_its_own),
    };
    return RUN_CASES(cases);
}
