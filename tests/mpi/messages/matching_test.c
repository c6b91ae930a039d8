/* The matching queues against two plain lists. */
#include "mpi/messages/matching.h"
#include "tests/support/ranks.h"

#include <stdlib.h>

enum { STEPS = 2000 };

/* Each step makes a message or a receive, which is pending until it is matched or withdrawn. */
struct step {
    bool is_pending, is_message;
    struct envelope envelope;
    struct mpi_message message;
    struct posted_receive receive;
};

static bool fits(struct envelope message, struct envelope pattern)
{
    return message.context == pattern.context &&
           (pattern.source == MPI_ANY_SOURCE || pattern.source == message.source) &&
           (pattern.tag == MPI_ANY_TAG || pattern.tag == message.tag);
}

static struct step *earliest_partner(struct step *steps, const struct step *new)
{
    for (struct step *old = steps; old < new; old++)
        if (old->is_pending && old->is_message != new->is_message &&
            (new->is_message ? fits(new->envelope, old->envelope)
                             : fits(old->envelope, new->envelope)))
            return old;
    return NULL;
}

static void withdraw(struct matching *matching, struct step *step)
{
    if (step->is_pending && step->is_message)
        matching_remove(matching, &step->message);
    else if (step->is_pending)
        matching_withdraw(matching, &step->receive);
    step->is_pending = false;
}

static void take_step(struct matching *matching, struct step *steps, struct step *step)
{
    struct step *partner = earliest_partner(steps, step);
    step->is_pending = !partner;
    if (step->is_message) {
        assert_ptr_equal(matching_take_receive(matching, step->envelope),
                         partner ? &partner->receive : NULL);
        step->message =
            (struct mpi_message){.header.envelope = step->envelope, .send = (void *)step};
        if (partner)
            partner->is_pending = false;
        else
            matching_file(matching, &step->message);
        return;
    }
    assert_ptr_equal(matching_first(matching, step->envelope), partner ? &partner->message : NULL);
    if (partner)
        withdraw(matching, partner);
    else
        matching_post(matching, &step->receive, step->envelope);
}

TEST(the_earliest_that_fits_is_always_taken)
{
    for (uint64_t first_seed = 1; first_seed <= 10; first_seed++) {
        uint64_t seed = first_seed;
        struct step *steps = calloc(STEPS, sizeof *steps);
        struct matching matching = {0};
        for (int index = 0; index < STEPS; index++) {
            struct step *step = &steps[index];
            step->is_message = random_below(&seed, 2);
            step->envelope = (struct envelope){random_below(&seed, 2), random_between(&seed, 0, 3),
                                               random_between(&seed, 0, 4 * (int)first_seed)};
            if (!step->is_message && !random_below(&seed, 4))
                step->envelope.source = MPI_ANY_SOURCE;
            if (!step->is_message && !random_below(&seed, 4))
                step->envelope.tag = MPI_ANY_TAG;
            take_step(&matching, steps, step);
            withdraw(&matching, &steps[random_between(&seed, 0, index)]);
        }
        matching_close(&matching);
        free(steps);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_earliest_that_fits_is_always_taken),
    };
    return RUN_CASES(cases);
}
