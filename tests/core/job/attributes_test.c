#include "core/job/attributes.h"
#include "core/job/job.h"
#include "shmemu.h"
#include "tests/support/harness.h"

static int attribute(const char *name)
{
    int value;
    EXPECT(shmemu_get_attribute(name, &value) == 0);
    return value;
}

static int read_builtins(void *npes)
{
    EXPECT(attribute("tag_ub") >= 32767);
    EXPECT(attribute("host") == -3 && attribute("io") == -1);
    EXPECT(attribute("wtime_is_global") == 1 && attribute("appnum") == 0);
    EXPECT(attribute("lastusedcode") == LAST_BUILTIN_ERROR_CODE);
    EXPECT(attribute("universe_size") == *(int *)npes);
    EXPECT(shmemu_get_attribute("win_size", &(int){0}) == -1);
    EXPECT(shmemu_get_attribute("colour", &(int){0}) == -1);
    EXPECT(shmemu_get_attribute(NULL, &(int){0}) == -1);
    return 0;
}

TEST(builtins_describe_each_job_in_turn)
{
    for (int npes = 1; npes <= 3; npes++)
        assert_pes_succeed(npes, read_builtins, &npes);
    assert_int_equal(shmemu_get_attribute("tag_ub", &(int){0}), -1);
}

static int take_codes(void *unused __attribute__((unused)))
{
    const int *before = builtin_value(KEY_LASTUSEDCODE);
    for (int taken = 1; taken <= this_pe->number; taken++)
        EXPECT(take_error_code() == LAST_BUILTIN_ERROR_CODE + taken);
    EXPECT(attribute("lastusedcode") == LAST_BUILTIN_ERROR_CODE + this_pe->number);
    EXPECT(*before == LAST_BUILTIN_ERROR_CODE);
    return 0;
}

TEST(each_pe_has_its_own_last_used_code)
{
    assert_pes_succeed(4, take_codes, NULL);
}

static int use_keyval(void *unused __attribute__((unused)))
{
    struct keyval *keyval = keyval_create((struct keyval){.extra_state = this_pe});
    int key = keyval->key;
    keyval_retain(keyval);
    keyval_release(keyval);
    EXPECT(keyval_find(key)->extra_state == this_pe);
    keyval_release(keyval);
    EXPECT(!keyval_find(key));
    EXPECT(keyval_find(KEY_WIN_BASE)->holder == HOLDER_WINDOW);
    return 0;
}

TEST(a_keyval_is_private_and_lasts_until_its_last_reference)
{
    assert_pes_succeed(4, use_keyval, NULL);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(builtins_describe_each_job_in_turn),
        CASE(each_pe_has_its_own_last_used_code),
        CASE(a_keyval_is_private_and_lasts_until_its_last_reference),
    };
    return RUN_CASES(cases);
}
