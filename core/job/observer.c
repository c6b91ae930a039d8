#include "core/job/observer.h"

static const struct observer *const nobody[] = {NULL};
static const struct observer *const *chain = nobody;
static const struct scheduling *_Atomic scheduling;

bool (*observers_pass)(const struct update *update);

static void close_first(size_t count, struct outcome outcome)
{
    while (count--)
        if (chain[count]->close)
            chain[count]->close(outcome);
}

bool observers_open(const struct observer *const *observers)
{
    chain = observers;
    job.is_observed = chain[0] != NULL;
    scheduling = NULL;
    for (size_t index = 0; chain[index]; index++)
        if (chain[index]->scheduling)
            scheduling = chain[index]->scheduling;
    for (size_t index = 0; chain[index]; index++)
        if (chain[index]->open && !chain[index]->open()) {
            close_first(index, (struct outcome){.status = STATUS_REFUSED});
            return false;
        }
    return true;
}

void observers_close(struct outcome outcome)
{
    size_t count = 0;
    while (chain[count])
        count++;
    close_first(count, outcome);
}

bool observers_are_serializing(void)
{
    return scheduling && scheduling->is_serializing();
}

bool observers_have_pending_ops(void)
{
    return scheduling && scheduling->has_pending_ops();
}

bool observers_schedule(void)
{
    return scheduling;
}

size_t observe_choice(size_t count)
{
    return scheduling && count > 1 ? scheduling->choose(count) : 0;
}

bool observers_select(void)
{
    return scheduling && scheduling->select;
}

size_t observe_selection(const struct selection *selection)
{
    return observers_select() ? scheduling->select(selection) : SELECTION_LEFT_OPEN;
}

int observe_probing(const struct op *probe, const struct wait *wait, bool takes)
{
    return observers_select() ? scheduling->answer_probe(probe, wait, takes) : ANY_SENDER;
}

void observe_poll(struct call call)
{
    if (scheduling)
        scheduling->yield(call);
}

bool observers_rule_out_order(const struct piggyback *earlier, const struct piggyback *later)
{
    for (const struct observer *const *each = chain; *each; each++)
        if ((*each)->rules_out_order)
            return (*each)->rules_out_order(earlier, later);
    return false;
}

void observe(struct op *op)
{
    if (op->kind != OP_GET && op->perform)
        before_synchronizing();
    observe_rest(op, chain);
}
