#include "check/race/polls.h"

#include "check/race/rebuild.h"
#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

static struct volatile_load {
    const void *return_address;
    UT_hash_handle hh;
} * volatile_loads;

static struct met_poll *met_polls;

static struct sent_flag *last_flags; /* by the PE that it was sent to */

void polls_open(void)
{
    last_flags = allocate((size_t)job.npes, sizeof *last_flags);
}

void polls_close(void)
{
    struct volatile_load *load = volatile_loads;
    HASH_CLEAR(hh, volatile_loads);
    for (struct volatile_load *next; load; load = next) {
        next = load->hh.next;
        free(load);
    }
    free(last_flags);
}

static bool is_volatile(const void *return_address)
{
    struct volatile_load *load;
    HASH_FIND_PTR(volatile_loads, &return_address, load);
    return load;
}

void polls_enroll(const void *return_address)
{
    if (is_volatile(return_address))
        return;
    struct volatile_load *load = allocate(1, sizeof *load);
    load->return_address = return_address;
    HASH_ADD_PTR(volatile_loads, return_address, load);
}

const struct access_record *polls_note_race(const struct access_record *one,
                                            const struct access_record *other, const char *address)
{
    const struct access_record *load = one->kind.writes ? other : one,
                               *flag = one->kind.writes ? one : other;
    bool is_store = kind_is_programs(&flag->kind) && flag->agent->pe != load->agent->pe;
    bool is_flag = flag->carried && flag->kind.is_remote && !flag->kind.is_of_mpi;
    if (load->kind.writes || !kind_is_programs(&load->kind) || !(is_flag || is_store))
        return NULL;
    bool is_marked =
        load->kind.role == ROLE_ATOMIC_LOAD || is_volatile(load->kind.call.return_address);
    if (!is_marked && (is_store || load->kind.call.routine))
        return NULL;
    struct met_poll *met = allocate(1, sizeof *met);
    *met = (struct met_poll){(struct agent *)load->agent, address,
                             is_store ? (struct agent *)flag->agent : NULL, NULL};
    LL_PREPEND(met_polls, met);
    return is_marked ? load : NULL;
}

struct met_poll *polls_take_met(void)
{
    struct met_poll *met = met_polls;
    if (met)
        met_polls = NULL;
    return met;
}

void polls_note_flag(const struct access_record *flag)
{
    const struct agent *sender = flag->agent;
    int target = flag->kind.target;
    if (flag->kind.is_remote && target >= 0 && target != sender->pe)
        last_flags[target] =
            (struct sent_flag){flag->kind.call, sender->pe, sender->slot, flag->time};
}

struct sent_flag polls_unseen_flag(const struct access_record *earlier,
                                   const struct access_record *later, const struct clock *known)
{
    struct sent_flag flag = last_flags[later->agent->pe];
    bool is_unseen = !pe_is_rebuilt(later->agent->pe) && flag.call.routine &&
                     !clock_knows(known, flag.slot, flag.time) &&
                     flag.call.return_address != earlier->kind.call.return_address;
    return is_unseen ? flag : (struct sent_flag){0};
}
