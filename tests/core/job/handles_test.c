#include "core/job/handles.h"
#include "tests/support/harness.h"

enum { MANY = 5000 };

static int releases[MANY];

static void count_release(void *object)
{
    ++*(int *)object;
}

TEST(only_live_handles_of_the_same_table_are_found)
{
    struct handle_table table, other;
    int first, second;
    handles_open(&table, 1);
    handles_open(&other, 2);
    uintptr_t stale = handle_add(&table, &first), foreign = handle_add(&other, &first);
    assert_true(stale > 4095);
    handle_remove(&table, stale);
    uintptr_t live = handle_add(&table, &second);
    handle_remove(&table, stale);
    assert_ptr_equal(handle_find(&table, live), &second);
    const uintptr_t bad[] = {0, 1, stale, foreign, live + 1, (uintptr_t)&table, UINTPTR_MAX};
    for (size_t index = 0; index < COUNT_OF(bad); index++)
        assert_null(handle_find(&table, bad[index]));

    handles_close(&table, NULL);
    handle_add(&table, &first);
    assert_null(handle_find(&table, stale));
    assert_null(handle_find(&table, live));
    handles_close(&table, NULL);
    handles_close(&other, NULL);
}

TEST(closing_releases_each_remaining_object_once)
{
    static uintptr_t handles[MANY];
    struct handle_table table;
    handles_open(&table, 0);
    for (int index = 0; index < MANY; index++)
        handles[index] = handle_add(&table, &releases[index]);
    for (int index = 0; index < MANY; index += 2) {
        assert_ptr_equal(handle_find(&table, handles[index]), &releases[index]);
        handle_remove(&table, handles[index]);
    }
    handles_close(&table, count_release);
    for (int index = 0; index < MANY; index++)
        assert_int_equal(releases[index], index % 2);
}

static int add_find_and_remove(void *table)
{
    int objects[500];
    uintptr_t handles[COUNT_OF(objects)];
    for (size_t index = 0; index < COUNT_OF(objects); index++)
        handles[index] = handle_add(table, &objects[index]);
    for (size_t index = 0; index < COUNT_OF(objects); index++) {
        EXPECT(handle_find(table, handles[index]) == &objects[index]);
        handle_remove(table, handles[index]);
        EXPECT(!handle_find(table, handles[index]));
    }
    return 0;
}

TEST(threads_share_a_table)
{
    struct handle_table table;
    handles_open(&table, 3);
    assert_pes_succeed(4, add_find_and_remove, &table);
    handles_close(&table, NULL);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(only_live_handles_of_the_same_table_are_found),
        CASE(closing_releases_each_remaining_object_once),
        CASE(threads_share_a_table),
    };
    return RUN_CASES(cases);
}
