/* --ppn, and MPI under chaos, through the launcher. */
#include "tests/support/harness.h"

#include <string.h>

static struct result play(const char *flags, const char *scene)
{
    const char *program = build("oshcc -O1", "tests/schedule/programs/hybrid.c");
    return run("oshrun %s %s %s", flags, program, scene);
}

TEST(both_apis_see_the_same_nodes)
{
    struct result result = play("-np 5 --ppn 2 --ordered-output", "nodes");
    assert_clean(result);
    assert_string_equal(result.out, "0 of 2, 0 of 2, pointers 11000, names 11000\n"
                                    "1 of 2, 1 of 2, pointers 11000, names 11000\n"
                                    "0 of 2, 0 of 2, pointers 00110, names 00110\n"
                                    "1 of 2, 1 of 2, pointers 00110, names 00110\n"
                                    "0 of 1, 0 of 1, pointers 00001, names 00001\n");
}

TEST(a_job_has_one_node_unless_told_otherwise)
{
    assert_contains(play("-np 3", "nodes").out, "2 of 3, 2 of 3, pointers 111, names 111\n");
    assert_contains(play("-np 3 --ppn 8", "nodes").out,
                    "2 of 3, 2 of 3, pointers 111, names 111\n");
    assert_status(play("-np 3 --ppn -1", "nodes"), 2);
}

TEST(a_bug_on_the_off_node_path_needs_nodes_and_chaos)
{
    assert_clean(play("-np 4 --chaos=1 --repeat 10", "shortcut"));
    assert_clean(play("-np 4 --ppn 2", "shortcut"));
    assert_status(play("-np 4 --ppn 2 --chaos=1 --repeat 20", "shortcut"), 3);
}

TEST(the_seed_decides_what_a_wildcard_takes)
{
    struct result first = play("-np 9 --chaos=1", "wildcard");
    assert_clean(first);
    assert_int_equal(strlen(first.out), strlen("12345678\n"));
    assert_string_equal(play("-np 9 --chaos=1", "wildcard").out, first.out);
    assert_string_not_equal(play("-np 9 --chaos=2", "wildcard").out, first.out);
    /* The messages arrive in order of rank, so only the choice can change it. */
    assert_string_not_equal(first.out, "12345678\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(both_apis_see_the_same_nodes),
        CASE(a_job_has_one_node_unless_told_otherwise),
        CASE(a_bug_on_the_off_node_path_needs_nodes_and_chaos),
        CASE(the_seed_decides_what_a_wildcard_takes),
    };
    return RUN_CASES(cases);
}
