#include "check/race/order/strand.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

/* Past so many, a PE's new strand continues one that has ended, and so is ordered after it. */
enum { MOST_STRANDS = 32 };
enum { EXACT_REPEATS = 32 };

struct family {
    struct strand *main, *others; /* the others in the order in which they last began */
    int count;
    bool is_merged;
};

struct key {
    const void *address;
    struct clock clock;
    UT_hash_handle hh;
};

static struct family *families;
static struct key *keys;
static size_t slot_count;
static uint64_t last_version;

static struct strand *new_strand(int pe, size_t slot)
{
    struct strand *strand = allocate_aligned(1, sizeof *strand);
    strand->pe = pe;
    strand->slot = slot;
    clock_raise(&strand->clock, slot, 1);
    strand_renew(strand);
    return strand;
}

static void free_strand(struct strand *strand)
{
    clock_clear(&strand->clock);
    clock_clear(&strand->acquired);
    snapshot_release(strand->snapshot);
    free(strand);
}

void strands_open(void)
{
    families = allocate((size_t)job.npes, sizeof *families);
    for (int pe = 0; pe < job.npes; pe++)
        families[pe].main = new_strand(pe, (size_t)pe);
    slot_count = delivery_slot(job.npes);
}

void strands_close(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        struct strand *strand, *next;
        DL_FOREACH_SAFE(families[pe].others, strand, next)
            free_strand(strand);
        free_strand(families[pe].main);
    }
    free(families);
    while (keys)
        forget_key(keys->address);
}

struct strand *main_strand(int pe)
{
    return families[pe].main;
}

static struct key *find_key(const void *address)
{
    struct key *key;
    HASH_FIND_PTR(keys, &address, key);
    return key;
}

/* Continuing a strand whose end is known orders nothing that was not ordered already. */
static struct strand *strand_to_continue(const struct family *family, const struct clock *known)
{
    struct strand *strand, *oldest = NULL;
    DL_FOREACH(family->others, strand) {
        if (!strand->has_ended)
            continue;
        if (clock_time(known, strand->slot) + 1 >= strand_time(strand))
            return strand;
        oldest = oldest ? oldest : strand;
    }
    return family->count >= MOST_STRANDS ? oldest : NULL;
}

struct strand *strand_begin(int pe, const void *key)
{
    struct family *family = &families[pe];
    if (family->is_merged)
        return family->main;
    const struct key *found = find_key(key);
    struct strand *strand = strand_to_continue(family, found ? &found->clock : &(struct clock){0});
    if (strand) {
        DL_DELETE(family->others, strand);
    } else {
        strand = new_strand(pe, slot_count++);
        family->count++;
    }
    DL_APPEND(family->others, strand);
    strand->has_ended = false;
    strand_renew(strand);
    strand_acquire(strand, key);
    return strand;
}

void strand_end(struct strand *strand)
{
    strand->has_ended = true;
}

void strands_merge(int pe)
{
    families[pe].is_merged = true;
    strand_learn_all_of(families[pe].main, pe);
}

bool strands_are_merged(int pe)
{
    return families[pe].is_merged;
}

void strand_renew(struct strand *strand)
{
    atomic_store_explicit(&strand->version, ++last_version, memory_order_relaxed);
}

static void note_learning(struct strand *strand)
{
    snapshot_release(strand->snapshot);
    strand->snapshot = NULL;
    strand_renew(strand);
}

void strand_learn(struct strand *strand, const struct clock *clock)
{
    if (clock_join(&strand->clock, clock))
        note_learning(strand);
}

void strand_learn_time(struct strand *strand, size_t slot, uint64_t time)
{
    if (!clock_raise(&strand->clock, slot, time))
        return;
    if (slot == ordering_slot(strand->pe))
        strand_renew(strand);
    else
        note_learning(strand);
}

void strand_learn_all_of(struct strand *strand, int pe)
{
    const struct strand *other;
    strand_learn(strand, &families[pe].main->clock);
    DL_FOREACH(families[pe].others, other)
        strand_learn(strand, &other->clock);
}

struct snapshot *strand_snapshot(struct strand *strand)
{
    if (!strand->snapshot)
        strand->snapshot = snapshot_of(&strand->clock);
    return snapshot_retain(strand->snapshot);
}

static void tick(struct strand *strand, struct release release)
{
    release.time = strand->clock.times[strand->slot]++;
    strand->releases[release.time % REMEMBERED_RELEASES] = release;
    strand_renew(strand);
}

void strand_tick(struct strand *strand, struct call call)
{
    tick(strand, (struct release){.call = call, .target = -1});
    strand_end_runs(strand);
}

void strand_tick_unless_repeated(struct strand *strand, struct release release)
{
    uint8_t *repeats =
        &strand->repeats[(uintptr_t)release.call.return_address / 4 % REPEAT_COUNTERS];
    if (*repeats < EXACT_REPEATS) {
        ++*repeats;
        tick(strand, release);
    } else {
        strand->is_in_long_run = true;
    }
}

void strand_end_runs(struct strand *strand)
{
    memset(strand->repeats, 0, sizeof strand->repeats);
    if (strand->is_in_long_run)
        strand_renew(strand);
    strand->is_in_long_run = false;
    strand->misses = 0;
}

const struct release *strand_release_at(const struct strand *strand, uint64_t time)
{
    const struct release *release = &strand->releases[time % REMEMBERED_RELEASES];
    return release->time == time && release->call.routine ? release : NULL;
}

void strand_release(struct strand *strand, const void *key, struct call call)
{
    struct key *found = find_key(key);
    if (!found) {
        found = allocate(1, sizeof *found);
        found->address = key;
        HASH_ADD_PTR(keys, address, found);
    }
    clock_join(&found->clock, &strand->clock);
    strand_tick(strand, call);
}

void strand_acquire(struct strand *strand, const void *key)
{
    const struct key *found = find_key(key);
    if (found)
        strand_learn(strand, &found->clock);
}

void forget_key(const void *key)
{
    struct key *found = find_key(key);
    if (found) {
        HASH_DEL(keys, found);
        clock_clear(&found->clock);
        free(found);
    }
}
