/* No one rate of delivery and of switching shows every bug, so each seed draws its own. Disturbing
 * a PE costs a switch of threads, so a long run is disturbed less and less often. */
#include "schedule/chaos.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "schedule/random.h"
#include "schedule/transitions.h"

#include <stdlib.h>

enum {
    /* The odds of a disturbance are one in 1 + cost / COST_PER_CALMING, up to CALMEST. */
    COST_PER_CALMING = 1024,
    CALMEST = 128,
    SWITCH_COST = 1,
    PAUSE_COST = 8,
    /* The first pauses are long enough for a PE that has to wait for a core to see what arrived. */
    LONG_PAUSES = 16,
    LONG_PAUSE_NANOSECONDS = 8000000,
    PAUSE_NANOSECONDS = 50000,
    /* Time for every PE to make a few calls. */
    STEPS_PER_PE = 16,
};

static struct {
    size_t steps_per_switch, steps_per_delivery, issues_per_prompt_one;
} rates;

static int *shuffled_pes;
/* By PE: in a completion, it lets others run until this step. 0 until it has begun to. */
static uint64_t *yields_until;
static uint64_t cost, steps, steps_since_issue, pauses;

static size_t one_of(size_t first, size_t second, size_t third, size_t fourth)
{
    return (size_t[]){first, second, third, fourth}[random_index(4)];
}

static void open_chaos(void)
{
    random_seed(job.options.chaos_seed);
    rates.steps_per_switch = one_of(1, 2, 4, 16);
    rates.steps_per_delivery = one_of(8, 64, 1024, 1024);
    rates.issues_per_prompt_one = one_of(2, 4, 8, 16);
    cost = steps = steps_since_issue = pauses = 0;
    yields_until = allocate((size_t)job.npes, sizeof *yields_until);
    shuffled_pes = allocate((size_t)job.npes, sizeof *shuffled_pes);
    for (int pe = 0; pe < job.npes; pe++)
        shuffled_pes[pe] = pe;
}

static void close_chaos(void)
{
    free(yields_until);
    free(shuffled_pes);
}

static bool dares_to_disturb(void)
{
    uint64_t calm = 1 + cost / COST_PER_CALMING;
    return random_one_in(calm < CALMEST ? calm : CALMEST);
}

static uint64_t round_of_steps(void)
{
    return STEPS_PER_PE * ((uint64_t)job.npes + 1);
}

/* Shuffles only as far as it has to look. One that yields is the last resort. */
static struct transition draw_runner(const struct decision *decision)
{
    struct transition last_resort = {.kind = TRANSITION_NONE};
    for (size_t index = 0, count = (size_t)job.npes; index < count; index++) {
        size_t drawn = index + random_index(count - index);
        int pe = shuffled_pes[drawn];
        shuffled_pes[drawn] = shuffled_pes[index];
        shuffled_pes[index] = pe;
        if (!transition_is_enabled(decision, (size_t)pe))
            continue;
        if (yields_until[pe] <= steps)
            return transition_to_run(pe);
        last_resort = transition_to_run(pe);
    }
    return last_resort;
}

/* Often the newest: a flag is sent after the data that it should not pass. */
static size_t draw_index(struct pending_list list)
{
    return random_one_in(2) ? list.count - 1 : random_index(list.count);
}

static struct transition draw_delivery(const struct decision *decision)
{
    if (!network_count())
        return (struct transition){.kind = TRANSITION_NONE};
    size_t first = (size_t)job.npes;
    struct pending_list list =
        network_list(transition_at(first + random_index(network_count())).pe);
    struct transition drawn = transition_towards(list.ops[draw_index(list)]);
    return drawn.kind ? drawn : transition_first_enabled(decision, first);
}

static struct transition draw_awaited(const struct op_filter *awaited)
{
    return transition_towards(network_find(awaited, draw_index(network_list(awaited->pe))));
}

/* PEs that go on calling while nobody issues anything are probably polling for what is pending. */
static bool is_stalled(void)
{
    return ++steps_since_issue >= round_of_steps() && random_one_in(round_of_steps() / 4);
}

static struct transition at_call(const struct decision *decision)
{
    if (!decision->taken) {
        steps++;
        bool delivers = is_stalled() || random_one_in(rates.steps_per_delivery);
        struct transition delivery =
            delivers ? draw_delivery(decision) : (struct transition){.kind = TRANSITION_NONE};
        if (delivery.kind)
            return delivery;
    }
    if (!decision->may_switch || !random_one_in(rates.steps_per_switch) || !dares_to_disturb())
        return transition_to_run(decision->pe);
    struct transition next = draw_runner(decision);
    cost += next.pe == decision->pe ? 0 : SWITCH_COST;
    return next;
}

/* Keeping an operation back may cost a tick of the clock where threads run freely, and a switch
 * where its PE will wait for it. */
static bool is_worth_deferring(const struct decision *decision, const struct pending_op *pending)
{
    if (random_one_in(rates.issues_per_prompt_one))
        return false;
    if (decision->may_switch && !pending->op.request)
        return true;
    if (!dares_to_disturb())
        return false;
    cost += decision->may_switch ? SWITCH_COST : 0;
    return true;
}

static struct transition at_issue(const struct decision *decision)
{
    steps_since_issue = 0;
    const struct pending_op *issued = network_find(decision->awaited, 0);
    if (issued && (decision->taken || !is_worth_deferring(decision, issued))) {
        struct transition next = transition_towards(issued);
        if (next.kind)
            return next;
    }
    return transition_to_run(decision->pe);
}

static struct transition next_pause(void)
{
    cost += PAUSE_COST;
    return (struct transition){TRANSITION_PAUSE, .number = pauses++ < LONG_PAUSES
                                                               ? LONG_PAUSE_NANOSECONDS
                                                               : PAUSE_NANOSECONDS};
}

/* Before most of its deliveries, the others get to see what has arrived so far. */
static struct transition at_completion(const struct decision *decision)
{
    uint64_t *until = &yields_until[decision->pe];
    if (!*until && !random_one_in(8) && dares_to_disturb()) {
        *until = steps + round_of_steps();
        cost += SWITCH_COST;
        struct transition next = decision->may_switch ? draw_runner(decision) : next_pause();
        if (next.kind)
            return next;
    }
    *until = 0;
    return draw_awaited(decision->awaited);
}

static struct transition at_block(const struct decision *decision)
{
    struct transition next = draw_runner(decision);
    return next.kind ? next : draw_delivery(decision);
}

static struct transition at_tick(const struct decision *decision)
{
    struct transition next = {.kind = TRANSITION_NONE};
    if (decision->taken <= network_count() / 8)
        next = draw_delivery(decision);
    return next.kind || !decision->taken ? next : next_pause();
}

static struct transition next_transition(const struct decision *decision)
{
    switch (decision->occasion) {
    case AT_CALL:
        yields_until[decision->pe] = 0;
        return at_call(decision);
    case AT_ISSUE:
        return at_issue(decision);
    case AT_COMPLETION:
        return at_completion(decision);
    case AT_DRAIN:
        return draw_awaited(decision->awaited);
    case AT_BLOCK:
        return at_block(decision);
    default:
        return at_tick(decision);
    }
}

/* Programs take a put's last element as a flag more often than its first. */
static size_t choose(enum choice_topic topic, size_t count)
{
    return topic == CHOICE_OF_END ? random_one_in(4) : random_index(count);
}

const struct strategy chaos_strategy = {open_chaos, next_transition, choose, close_chaos};
