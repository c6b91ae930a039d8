#include "check/race/order/snapshot.h"

#include "core/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define NO_SOURCE UINT32_MAX

/* What a link of a chain weighs before its changes, in the same unit. */
enum { LINK_WEIGHT = 3 };

struct snapshot {
    struct passenger passenger;
    struct snapshot *earlier; /* NULL in a whole copy */
    _Atomic size_t references;
    uint64_t serial;
    uint32_t source, count;
    uint64_t words[]; /* a whole copy's times; otherwise each change's slot and time */
};

static uint64_t last_serial;

static struct snapshot *retain(struct snapshot *snapshot)
{
    atomic_fetch_add_explicit(&snapshot->references, 1, memory_order_relaxed);
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
    while (snapshot && atomic_fetch_sub(&snapshot->references, 1) == 1) {
        struct snapshot *earlier = snapshot->earlier;
        free(snapshot);
        snapshot = earlier;
    }
}

struct passenger *snapshot_as_passenger(struct snapshot *snapshot)
{
    return &snapshot->passenger;
}

struct snapshot *snapshot_in(struct passenger *passenger)
{
    return CONTAINER_OF(passenger, struct snapshot, passenger);
}

static void release_passenger(struct passenger *passenger)
{
    snapshot_release(snapshot_in(passenger));
}

/* It takes over a reference to the earlier one. */
static struct snapshot *new_snapshot(struct snapshot *earlier, size_t words)
{
    struct snapshot *snapshot = reallocate(NULL, 1, sizeof *snapshot + words * sizeof(uint64_t));
    *snapshot = (struct snapshot){{release_passenger}, earlier,   1,
                                  ++last_serial,       NO_SOURCE, (uint32_t)words};
    return snapshot;
}

struct snapshot *snapshot_of(const struct clock *clock)
{
    struct snapshot *whole = new_snapshot(NULL, clock->size);
    if (clock->size)
        memcpy(whole->words, clock->times, clock->size * sizeof *clock->times);
    return whole;
}

static struct clock clock_of(const struct snapshot *whole)
{
    return (struct clock){(uint64_t *)whole->words, whole->count};
}

void snapshot_expand(const struct snapshot *snapshot, struct clock *clock)
{
    for (; snapshot->earlier; snapshot = snapshot->earlier)
        for (size_t index = 0; index < snapshot->count; index += 2)
            clock_raise(clock, snapshot->words[index], snapshot->words[index + 1]);
    struct clock whole = clock_of(snapshot);
    clock_join(clock, &whole);
}

static void begin_chain(struct journal *journal, struct snapshot *whole)
{
    snapshot_release(journal->last);
    journal->last = whole;
    journal->weight = journal->change_count = 0;
}

static void note_change(struct journal *journal, size_t slot)
{
    if (!journal->last)
        return;
    journal->weight += journal->change_count ? 1 : 1 + LINK_WEIGHT;
    if (journal->weight > LINK_WEIGHT + journal->clock->size / 2) {
        begin_chain(journal, NULL);
        return;
    }
    if (journal->change_count == journal->change_capacity) {
        journal->change_capacity = 2 * journal->change_capacity + 4;
        journal->changes =
            reallocate(journal->changes, journal->change_capacity, sizeof *journal->changes);
    }
    journal->changes[journal->change_count++] = (uint32_t)slot;
}

bool journal_raise(struct journal *journal, size_t slot, uint64_t time)
{
    if (!clock_raise(journal->clock, slot, time))
        return false;
    note_change(journal, slot);
    return true;
}

bool journal_join(struct journal *journal, const struct clock *other)
{
    bool has_learned = false;
    for (size_t slot = 0; (slot = clock_first_news(journal->clock, other, slot)) < other->size;) {
        if (!journal->last)
            return clock_join(journal->clock, other);
        has_learned |= journal_raise(journal, slot, other->times[slot]);
    }
    return has_learned;
}

/* Returns false if it was taken in before, and with it all the earlier ones. */
static bool is_new_to(const struct journal *journal, const struct snapshot *snapshot)
{
    return snapshot->source == NO_SOURCE
               ? snapshot->serial != journal->common
               : snapshot->serial > clock_time(&journal->taken, snapshot->source);
}

bool journal_take_in(struct journal *journal, const struct snapshot *snapshot)
{
    const struct snapshot *latest = NULL;
    bool has_learned = false;
    for (; snapshot && is_new_to(journal, snapshot); snapshot = snapshot->earlier) {
        if (!latest && snapshot->source != NO_SOURCE)
            latest = snapshot;
        if (snapshot->earlier) {
            for (size_t index = 0; index < snapshot->count; index += 2)
                has_learned |=
                    journal_raise(journal, snapshot->words[index], snapshot->words[index + 1]);
        } else {
            struct clock whole = clock_of(snapshot);
            has_learned |= journal_join(journal, &whole);
            if (snapshot->source == NO_SOURCE)
                journal->common = snapshot->serial;
        }
    }
    if (latest)
        clock_raise(&journal->taken, latest->source, latest->serial);
    return has_learned;
}

bool journal_adopt(struct journal *journal, struct snapshot *whole)
{
    struct clock *clock = journal->clock, common = clock_of(whole);
    bool has_learned = clock_join(clock, &common);
    begin_chain(journal, retain(whole));
    journal->common = whole->serial;
    for (size_t slot = 0;
         journal->last && (slot = clock_first_news(&common, clock, slot)) < clock->size; slot++)
        note_change(journal, slot);
    return has_learned;
}

void journal_clear(struct journal *journal)
{
    snapshot_release(journal->last);
    free(journal->changes);
    clock_clear(&journal->taken);
}

size_t journal_next_size(const struct journal *journal)
{
    return (journal->last ? 2 * (size_t)journal->change_count : journal->clock->size) *
           sizeof(uint64_t);
}

struct snapshot *journal_snapshot(struct journal *journal)
{
    if (!journal->last) {
        journal->last = snapshot_of(journal->clock);
        journal->last->source = (uint32_t)journal->source;
    } else if (journal->change_count) {
        journal->last = new_snapshot(journal->last, 2 * (size_t)journal->change_count);
        journal->last->source = (uint32_t)journal->source;
        for (size_t index = 0; index < journal->change_count; index++) {
            journal->last->words[2 * index] = journal->changes[index];
            journal->last->words[2 * index + 1] = journal->clock->times[journal->changes[index]];
        }
        journal->change_count = 0;
    }
    return retain(journal->last);
}

struct snapshot *journal_snapshot_with(struct journal *journal, const struct slot_time *times,
                                       size_t count)
{
    struct snapshot *snapshot = new_snapshot(journal_snapshot(journal), 2 * count);
    for (size_t index = 0; index < count; index++) {
        snapshot->words[2 * index] = times[index].slot;
        snapshot->words[2 * index + 1] = times[index].time;
    }
    return snapshot;
}
