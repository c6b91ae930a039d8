#include "tests/core/options/suppressing.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

TEST(a_function_matches_by_its_whole_name)
{
    assert_true(suppressions_match("other, exchange", "exchange", "a.c", 1));
    assert_true(suppressions_match("exchange()", "exchange", NULL, 0));
    assert_true(suppressions_match("grid::swap", "grid::swap", NULL, 0));
    assert_true(suppressions_match("operator[]", "operator[]", NULL, 0));
    assert_true(suppressions_match("ex*", "exchange", NULL, 0));
    assert_false(suppressions_match("change", "exchange", "change", 1));
    assert_false(suppressions_match("exchange", NULL, "a.c", 1));
    assert_false(suppressions_match(",", "", "", 0));
    assert_false(suppressions_match(NULL, "exchange", "a.c", 1));
}

TEST(a_line_matches_by_the_end_of_its_path)
{
    assert_true(suppressions_match("halo.c:41", NULL, "/my src/halo.c", 41));
    assert_true(suppressions_match("my src/halo.c:41", NULL, "/my src/halo.c", 41));
    assert_true(suppressions_match("./halo.c:41", NULL, "halo.c", 41));
    assert_true(suppressions_match("/home/src/halo.c:41", NULL, "src/halo.c", 41));
    assert_true(suppressions_match("halo.c:41:7", NULL, "halo.c", 41));
    assert_false(suppressions_match("halo.c:41:7", NULL, "halo.c", 7));
    assert_false(suppressions_match("halo.c:41", NULL, "/src/halo.c", 4));
    assert_false(suppressions_match("halo.c:41", NULL, "/src/my_halo.c", 41));
    assert_false(suppressions_match("b/halo.c:41", NULL, "/a/halo.c", 41));
    assert_false(suppressions_match("halo.c:41", "halo.c", NULL, 41));
}

TEST(a_file_may_come_from_any_editor)
{
    const char *list = "first\r\n# old, gone\r\n\r\n  b.c:7  # intended\r\n";
    assert_int_equal(suppressions_first_malformed(list).line, 0);
    assert_true(suppressions_match(list, "first", NULL, 0));
    assert_true(suppressions_match(list, NULL, "b.c", 7));
    assert_false(suppressions_match(list, "gone", NULL, 0));
}

TEST(a_malformed_entry_is_found_with_its_line)
{
    const char *const bad[] = {"a.c:", "a.c:0", "a.c:-1", "a.c:1x", ":4", "a.c:99999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(suppressions_first_malformed(bad[i]).line, 1);
    assert_int_equal(suppressions_first_malformed("f,g\n\nh,a.c:x").line, 3);
}

TEST(no_text_before_an_entry_hides_it)
{
    static const char alphabet[] = "ab.:/,#*[\\() \r\n019\xEF";
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        size_t length = random_below(&seed, round % 100 ? 30 : 9000);
        size_t letters = round % 100 ? strlen(alphabet) : 3;
        char *list = malloc(length + sizeof "\nz.c:5");
        for (size_t i = 0; i < length; i++)
            list[i] = alphabet[random_below(&seed, letters)];
        memcpy(list + length, "\nz.c:5", sizeof "\nz.c:5");
        assert_in_range(suppressions_first_malformed(list).line, 0, length);
        assert_true(suppressions_match(list, NULL, "z.c", 5));
        free(list);
    }
}

static bool covers(const char *list, const char *kind)
{
    struct suppression entry = {0};
    return suppressions_next(list, &entry) && suppression_covers_kind(entry, kind);
}

TEST(a_kind_may_come_before_the_place)
{
    assert_true(covers("Bad-Argument: copy", "bad-argument"));
    assert_false(covers("bad-argument:copy", "race"));
    assert_false(covers("bad:copy", "bad-pe"));
    assert_true(suppressions_match("Bad-Argument: copy()", "copy", NULL, 0));
    assert_true(suppressions_match("race:01_hello.c:4", NULL, "01_hello.c", 4));
    assert_true(suppressions_match("race:grid::swap", "grid::swap", NULL, 0));
    assert_true(suppressions_match("race:*", NULL, NULL, 0));
    /* These name a scope and a file. */
    assert_true(covers("race::run", "crash") && covers("race:41:7", "crash"));
    assert_true(suppressions_match("race::run", "race::run", NULL, 0));
    assert_true(suppressions_match("race:41:7", NULL, "race", 41));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_kind_may_come_before_the_place),         CASE(a_function_matches_by_its_whole_name),
        CASE(a_line_matches_by_the_end_of_its_path),    CASE(a_file_may_come_from_any_editor),
        CASE(a_malformed_entry_is_found_with_its_line), CASE(no_text_before_an_entry_hides_it),
    };
    return RUN_CASES(cases);
}
