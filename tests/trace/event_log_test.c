#include "tests/support/harness.h"
#include "trace/event_log.h"

#include <stdlib.h>

static struct event_log log_of(size_t events, _Atomic long *allowance)
{
    struct event_log log = {.allowance = allowance};
    for (size_t index = 0; index < events; index++)
        event_log_add(&log, &(struct event){.start = index});
    return log;
}

TEST(keeps_the_first_and_the_last_in_order)
{
    uint64_t seed = 7;
    for (int round = 0; round < 300; round++) {
        size_t limit = LEAST_EVENTS + random_below(&seed, round % 10 ? 200 : 20000);
        size_t added = random_below(&seed, 3 * limit);
        _Atomic long allowance = (long)limit;
        struct event_log log = log_of(added, &allowance);

        size_t kept = event_log_finish(&log);
        assert_int_equal(kept, added < limit ? added : limit);
        for (size_t index = 0; index < kept; index++)
            assert_int_equal(log.events[index].start,
                             index < log.ring_start ? index : added - kept + index);
        assert_true(added == kept || (log.ring_start > 0 && log.ring_start < kept));
        free(log.events);
    }
}

TEST(a_late_thread_gets_a_few_events_whatever_is_left)
{
    _Atomic long allowance = 1000;
    struct event_log first = log_of(5000, &allowance), late = log_of(5000, &allowance);
    assert_int_equal(event_log_finish(&first), 1000);
    assert_int_equal(event_log_finish(&late), LEAST_EVENTS);
    assert_int_equal(late.events[LEAST_EVENTS - 1].start, 4999);
    free(first.events);
    free(late.events);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(keeps_the_first_and_the_last_in_order),
        CASE(a_late_thread_gets_a_few_events_whatever_is_left),
    };
    return RUN_CASES(cases);
}
