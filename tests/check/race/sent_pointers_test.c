#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define SOURCE "tests/check/race/programs/sent_pointers.c"

static struct result check(const char *arguments)
{
    return run("oshrun -np 2 --check %s %s", build("oshcc --check -O1", SOURCE), arguments);
}

TEST(following_one_names_both_lines_and_the_object)
{
    struct result result = check("block send load");
    assert_finding(result, "foreign-pointer",
                   marked("of PE 0, to byte 8 of the block from ", SOURCE, "allocated", ""));
    assert_contains(result.err, marked("PE 1 at ", SOURCE, "followed", ""));
    assert_contains(result.err, "MPI_Send carries the pointer");
    assert_finding(check("global put load"), "foreign-pointer", "table[1]");
    assert_finding(check("local get load"), "foreign-pointer", "a local variable");
    assert_finding(check("block put memcpy"), "foreign-pointer", "memcpy follows");
}

TEST(sending_one_is_legal)
{
    assert_clean(check("block send reset"));
    assert_clean(check("local put reset"));
    assert_clean(check("global get reset"));
    assert_clean(check("global put shmem_ptr"));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(following_one_names_both_lines_and_the_object),
        CASE(sending_one_is_legal),
    };
    return RUN_CASES(cases);
}
