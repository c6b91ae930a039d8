#include "check/race/order/direct_access.h"

#include "check/race/order/pending.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/memory.h"

#include <stdlib.h>

struct direct_access direct_access;

static struct pointers {
    bool holds_some, is_pointed_at;
} * pointers;

void direct_access_open(void)
{
    direct_access.heaps_start = (uintptr_t)job.pes[0].heap;
    direct_access.heaps_size = (uintptr_t)job.pes[job.npes - 1].heap - direct_access.heaps_start +
                               heap_span(partitions.size, true);
    direct_access.reaches_other_globals = false;
    direct_access.has_shared_windows = direct_access.has_pointers = false;
    pointers = allocate((size_t)job.npes, sizeof *pointers);
}

void direct_access_close(void)
{
    free(pointers);
}

void direct_access_note_pointer(struct agent *agent, const void *remote)
{
    int holder = agent->pe;
    struct place place = place_of(remote);
    if (place.area == PLACE_NOWHERE || place.pe == holder)
        return;
    pointers[holder].holds_some = pointers[place.pe].is_pointed_at = true;
    direct_access.has_pointers = true;
    if (place.area == PLACE_IMAGE) {
        direct_access.reaches_other_globals = true;
        agent_renew(agent);
    }
}

void direct_access_note_acquire(struct agent *agent, const void *variable)
{
    int owner = direct_access.has_pointers ? place_of(variable).pe : -1;
    if (owner >= 0 && pointers[owner].is_pointed_at)
        pending_store_seen(agent, owner);
}

void direct_access_explain_wakeup(struct agent *agent)
{
    if (!pointers[agent->pe].is_pointed_at)
        return;
    for (int pe = 0; pe < job.npes; pe++)
        if (pointers[pe].holds_some && pe != agent->pe)
            agent_learn_all_of(agent, pe);
    pending_store_seen(agent, agent->pe);
}
