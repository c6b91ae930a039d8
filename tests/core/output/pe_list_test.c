#include "core/output/pe_list.h"
#include "tests/support/harness.h"

static const char *listed(int *pes, size_t count)
{
    static char text[128];
    FILE *out = fmemopen(text, sizeof text, "w");
    print_pe_list(out, pes, count);
    fclose(out);
    return text;
}

TEST(numbers_become_sorted_ranges)
{
    assert_string_equal(listed((int[]){3, 3}, 2), "PE 3");
    assert_string_equal(listed((int[]){6, 2, 0, 1, 3}, 5), "PEs 0-3, 6");
}

TEST(a_long_list_is_cut_short)
{
    int even[500];
    for (int index = 0; index < 500; index++)
        even[index] = 2 * index;
    assert_string_equal(listed(even, 500), "PEs 0, 2, 4, 6, 8, 10, 12, 14 and 492 more");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(numbers_become_sorted_ranges),
        CASE(a_long_list_is_cut_short),
    };
    return RUN_CASES(cases);
}
