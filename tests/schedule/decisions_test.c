/* The log is the schedule, and a strategy needs nothing but the list of transitions. */
#include "schedule/chaos.h"
#include "schedule/decisions.h"
#include "schedule/scheduler.h"
#include "schedule/transitions.h"
#include "tests/support/ranks.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>

enum { NPES = 4, SEEDS = 10 };

/* What the schedule decides. */
static struct observations {
    int tickets[NPES], senders[NPES], misses[NPES];
} seen;

static void compete(void)
{
    shmem_init();
    int *counter = shmem_calloc(NPES, sizeof *counter), is_done = false;
    seen.tickets[rank] = shmem_int_atomic_fetch_inc(counter, 0);
    if (rank == 1)
        shmem_int_put(&counter[1], (int[NPES]){0}, NPES - 1, 0);
    MPI_Request request;
    MPI_Isend(&rank, 1, MPI_INT, 0, 0, WORLD, &request);
    for (int index = 0; rank == 0 && index < NPES; index++)
        MPI_Recv(&seen.senders[index], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    seen.misses[rank] = !is_done;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    shmem_finalize();
}

static struct observations observe_under(const struct strategy *strategy, int seed)
{
    scheduler_use(strategy);
    struct result result = run_ranks_with("SHMEMU_CHAOS", case_text("%d", seed), NPES, compete);
    scheduler_use(NULL);
    assert_clean(result);
    return seen;
}

static void do_nothing(void)
{
}

static struct logged_decision *script, *next_in_script;
static size_t illegal_transitions;

static struct transition read_script(void)
{
    struct transition transition = next_in_script->transition;
    next_in_script += --next_in_script->repeats == 0;
    return transition;
}

static bool is_listed(const struct decision *decision, struct transition wanted)
{
    for (size_t index = 0; index < transitions_count(); index++) {
        struct transition listed = transition_at(index);
        if (listed.kind == wanted.kind && listed.pe == wanted.pe && listed.number == wanted.number)
            return transition_is_enabled(decision, index);
    }
    return wanted.kind == TRANSITION_NONE && !transition_first_enabled(decision, 0).kind;
}

static struct transition follow_script(const struct decision *decision)
{
    struct transition transition = read_script();
    illegal_transitions += !is_listed(decision, transition);
    return transition;
}

static size_t choose_by_script(enum choice_topic topic, size_t count)
{
    (void)topic;
    size_t chosen = read_script().number;
    illegal_transitions += chosen >= count;
    return chosen;
}

TEST(following_the_log_repeats_the_run)
{
    static const struct strategy following = {do_nothing, follow_script, choose_by_script,
                                              do_nothing};
    struct observations last = {0};
    int changes = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct observations first = observe_under(&chaos_strategy, seed);
        struct decision_log log = decisions_logged();
        assert_false(log.is_cut_short);
        script = next_in_script = calloc(log.count, sizeof *script);
        memcpy(script, log.entries, log.count * sizeof *script);

        struct observations again = observe_under(&following, seed + SEEDS);
        assert_memory_equal(&again, &first, sizeof first);
        assert_int_equal(next_in_script - script, log.count);
        assert_int_equal(illegal_transitions, 0);
        free(script);
        changes += memcmp(&first, &last, sizeof last) != 0;
        last = first;
    }
    assert_in_range(changes, SEEDS / 2, SEEDS);
}

static struct transition take_the_first(const struct decision *decision)
{
    return transition_first_enabled(decision, 0);
}

static size_t choose_the_first(enum choice_topic topic, size_t count)
{
    (void)topic;
    (void)count;
    return 0;
}

/* PEs come first in the list, so the lowest runs and nothing arrives until it has to. */
TEST(the_plainest_strategy_finishes_a_job)
{
    static const struct strategy plain = {do_nothing, take_the_first, choose_the_first, do_nothing};
    struct observations first = observe_under(&plain, 1), again = observe_under(&plain, 2);
    assert_memory_equal(&again, &first, sizeof first);
    assert_int_equal(first.tickets[0], 0);
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(following_the_log_repeats_the_run),
                                       CASE(the_plainest_strategy_finishes_a_job)};
    return RUN_CASES(cases);
}
