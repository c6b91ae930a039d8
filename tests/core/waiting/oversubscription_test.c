#include "core/waiting/oversubscription.h"
#include "tests/support/harness.h"

enum { PES_PER_CORE = 3, MEETINGS = 100 };

static int cores[OS_MAX_CORES];
static bool has_moved;

static void allow_first(int count)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int index = 0; index < count; index++)
        CPU_SET((size_t)cores[index], &allowed);
    EXPECT(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}

/* The PEs come one at a time, and each on the first core. */
static int meet_on_first_core(void *argument)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int allowed = *(int *)argument, now_allowed[OS_MAX_CORES];
    pthread_mutex_lock(&turn);
    for (int meeting = 0; meeting < MEETINGS; meeting++) {
        allow_first(1);
        allow_first(allowed);
        balance_note_collective();
        EXPECT(os_allowed_cores(now_allowed) == allowed);
        has_moved |= os_current_core() != cores[0];
    }
    pthread_mutex_unlock(&turn);
    return 0;
}

TEST(pes_leave_an_overfull_core_but_keep_to_those_they_are_allowed)
{
    if (os_usable_cores() < 2)
        skip();
    os_allowed_cores(cores);
    assert_pes_succeed(2 * PES_PER_CORE, meet_on_first_core, &(int){1});
    assert_false(has_moved);
    assert_pes_succeed(2 * PES_PER_CORE, meet_on_first_core, &(int){2});
    assert_true(has_moved);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(pes_leave_an_overfull_core_but_keep_to_those_they_are_allowed)};
    return RUN_CASES(cases);
}
