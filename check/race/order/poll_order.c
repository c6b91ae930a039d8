#include "check/race/order/poll_order.h"

#include "check/race/memory/history.h"
#include "check/race/memory/shadow.h"
#include "check/race/order/pending.h"
#include "check/race/polls.h"
#include "core/heap/partition.h"

#include <stdlib.h>

static struct agent *current(struct agent *agent)
{
    return agents_are_merged(agent->pe) ? main_agent(agent->pe) : agent;
}

static void see_flag(struct agent *poller, const char *address)
{
    shadow_cell *cell = shadow_find((uintptr_t)address);
    if (!cell)
        return;
    struct seen_value sighting = {.agent = poller,
                                  .variable = address,
                                  .bytes = (uint8_t)(1u << (uintptr_t)address % WORD),
                                  .sees_flags = true};
    uint32_t before = *cell;
    while (!atomic_compare_exchange_strong(cell, &before, history_seen(before, &sighting)))
        continue;
}

static void see_store(struct agent *poller, const struct met_poll *met)
{
    struct place place = place_of(met->address);
    agent_learn_all_of(poller, met->storer->pe);
    /* That may cover a poll that the storer has begun since, which then races with nothing. */
    met->storer->is_overheard = true;
    /* A store releases nothing by itself, and the next one must be news again. */
    agent_tick(current(met->storer), (struct call){0});
    if (place.area != PLACE_NOWHERE)
        pending_store_seen(poller, place.pe);
}

void poll_order_settle(void)
{
    for (struct met_poll *met = polls_take_met(), *next; met; met = next) {
        struct agent *poller = current(met->poller);
        if (!met->storer)
            see_flag(poller, met->address);
        else
            see_store(poller, met);
        agent_end_runs(poller);
        next = met->next;
        free(met);
    }
}
