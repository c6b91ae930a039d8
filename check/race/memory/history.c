#include "check/race/memory/history.h"

#include "check/race/memory/coalescing.h"
#include "check/race/memory/exposure.h"
#include "check/race/memory/shadow.h"
#include "check/race/order/pending.h"
#include "check/race/polls.h"
#include "check/race/report.h"
#include "core/hash.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

enum { LEAST_BYTES_TO_COLLECT = 2 << 20 };
/* Longer histories seldom recur, so looking for their equal costs more than it saves. */
enum { MOST_ENTRIES_SHARED = 12 };
/* A touch passes over its word's history, to which each context with an access pending adds one. */
enum { MOST_ENTRIES_ALIKE = 32 };

/* It has no padding, so that equal histories have equal bytes. */
struct history_entry {
    struct access_record *access;
    uint32_t bytes;
    uint32_t is_seen;
};

struct history {
    uint32_t number, count;
    bool is_marked, carries_order, has_signal, has_coalesced;
    UT_hash_handle hh;
    struct history_entry entries[]; /* by their accesses' serials */
};

static struct store {
    struct history **by_number, *by_entries;
    uint32_t capacity, next_number;
    struct access_record *accesses;
    uint64_t last_serial;
    size_t new_bytes, allowance;
    struct history_entry *draft;
    uint32_t draft_count, draft_capacity;
} store;

static const struct history *history_of(uint32_t cell)
{
    static const struct history empty;
    return cell ? store.by_number[cell & NUMBER_MASK] : &empty;
}

struct access_record *access_new(struct agent *agent, const struct access_kind *kind)
{
    struct access_record *access = reallocate(NULL, 1, sizeof *access);
    *access = (struct access_record){.kind = *kind,
                                     .agent = agent,
                                     .time = agent_time(agent),
                                     .version = agent->version,
                                     .serial = ++store.last_serial,
                                     .bookmark = this_thread ? this_thread->bookmark : 0};
    store.new_bytes += sizeof *access;
    if (kind_releases(kind)) {
        store.new_bytes += agent->snapshot ? 0 : agent->clock.size * sizeof(uint64_t);
        access->carried = agent_snapshot(agent);
        access->carried_ordering = clock_time(&agent->clock, ordering_slot(agent->pe));
        polls_note_flag(access);
    }
    if (kind->outlives_call)
        pending_issue(access);
    coalescing_enroll(access);
    LL_PREPEND(store.accesses, access);
    return access;
}

static uint32_t unused_number(void)
{
    do
        store.next_number++;
    while (store.next_number < store.capacity && store.by_number[store.next_number]);
    if (store.next_number >= store.capacity) {
        uint32_t capacity = store.capacity + store.capacity / 2 + 1024;
        store.by_number = reallocate(store.by_number, capacity, sizeof *store.by_number);
        while (store.capacity < capacity)
            store.by_number[store.capacity++] = NULL;
    }
    return store.next_number;
}

bool histories_are_exhausted(void)
{
    return store.next_number > NUMBER_MASK / 2;
}

static void begin_draft(const struct history *from)
{
    store.draft_count = 0;
    if (store.draft_capacity <= from->count) {
        store.draft_capacity = 2 * from->count + 2;
        store.draft = reallocate(store.draft, store.draft_capacity, sizeof *store.draft);
    }
}

/* The draft is not empty. New histories mostly differ in their latest access alone. */
static unsigned hash_draft(void)
{
    const struct history_entry *latest = &store.draft[store.draft_count - 1];
    uint64_t rest = 2 * latest->bytes + latest->is_seen;
    for (const struct history_entry *entry = store.draft; entry < latest; entry++)
        rest =
            hash_serial(rest << 32 | (2 * entry->bytes + entry->is_seen), (uintptr_t)entry->access);
    return hash_serial(rest, latest->access->serial);
}

static uint32_t finish_draft(const struct history *from)
{
    unsigned size = store.draft_count * (unsigned)sizeof *store.draft;
    if (store.draft_count == from->count && !memcmp(store.draft, from->entries, size))
        return from->number;
    struct history *history = NULL;
    bool is_shared = store.draft_count <= MOST_ENTRIES_SHARED;
    unsigned hash = is_shared ? hash_draft() : 0;
    if (is_shared)
        HASH_FIND_BYHASHVALUE(hh, store.by_entries, store.draft, size, hash, history);
    if (history)
        return history->number;

    history = reallocate(NULL, 1, sizeof *history + size);
    *history = (struct history){.number = unused_number(), .count = store.draft_count};
    for (uint32_t index = 0; index < history->count; index++) {
        const struct access_record *access = store.draft[index].access;
        history->entries[index] = store.draft[index];
        history->carries_order |= access->carried != NULL;
        history->has_signal |= kind_is_signal(&access->kind);
        history->has_coalesced |= access->tag != 0;
    }
    if (is_shared)
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, store.by_entries, history->entries, size, hash, history);
    store.by_number[history->number] = history;
    store.new_bytes += sizeof *history + size;
    return history->number;
}

static const char *first_shared_byte(const struct history_entry *entry, const struct touch *touch)
{
    return (const char *)touch->word + __builtin_ctz(entry->bytes & touch->bytes);
}

/* Returns whether the entry is ordered before the touch. */
static bool judge(const struct history_entry *entry, const struct touch *touch)
{
    const struct access_record *earlier = entry->access, *later = touch->access;
    if (earlier->kind.role == ROLE_FREED || later->kind.role == ROLE_FREED) {
        if (later->kind.is_remote && later->kind.target == earlier->agent->pe)
            race_note(earlier, later, touch->known, first_shared_byte(entry, touch), false);
        return true;
    }
    bool is_ordered = access_precedes(earlier, entry->is_seen, later, touch->known);
    bool is_unready = is_ordered && touch->known_to_writers &&
                      earlier->kind.manner != MANNER_COLLECTIVE &&
                      !access_precedes(earlier, entry->is_seen, later, touch->known_to_writers);
    if ((!is_ordered || is_unready) && accesses_conflict(earlier, later, true)) {
        const char *address = first_shared_byte(entry, touch);
        if (touch->is_symmetric || accesses_conflict(earlier, later, false) ||
            exposure_is_shared(address))
            race_note(earlier, later, touch->known, address, is_unready);
    }
    if (UNLIKELY(earlier->agent->is_overheard) && is_ordered && !earlier->kind.writes &&
        later->kind.writes && earlier->agent != later->agent)
        polls_note_race(earlier, later,
                        (const char *)touch->word + __builtin_ctz(entry->bytes & touch->bytes));
    return is_ordered;
}

/* A load or a store adds nothing to one that its agent made at the same time. */
static bool is_echo(const struct history_entry *entry, const struct touch *touch)
{
    const struct access_record *earlier = entry->access, *later = touch->access;
    return later->kind.manner == MANNER_PROGRAM && earlier->kind.manner == MANNER_PROGRAM &&
           earlier->agent == later->agent && earlier->time == later->time &&
           earlier->kind.writes >= later->kind.writes && !(touch->bytes & ~entry->bytes);
}

/* The touch then carries all that the entry does, bar the deliveries on the entry's context. */
static bool is_alike(const struct history_entry *entry, const struct touch *touch)
{
    const struct access_record *earlier = entry->access, *later = touch->access;
    return earlier != later && earlier->agent == later->agent && entry->bytes == touch->bytes &&
           earlier->kind.role == later->kind.role && earlier->kind.scalar == later->kind.scalar;
}

/* What its value would have shown is taken as seen. That can hide a race, but not invent one. */
static void give_up(struct history_entry *entry)
{
    if (entry->access->carried && entry->access->kind.is_remote)
        pending_arrived(entry->access);
    entry->bytes = 0;
}

static void insert_in_draft(struct history_entry entry)
{
    uint32_t index = store.draft_count++;
    for (; index && store.draft[index - 1].access->serial > entry.access->serial; index--)
        store.draft[index] = store.draft[index - 1];
    store.draft[index] = entry;
}

uint32_t history_after(uint32_t history, const struct touch *touch)
{
    const struct history *before = history_of(history);
    struct history_entry own = {(struct access_record *)touch->access, touch->bytes, false};
    bool adds_nothing = false;
    bool is_coalesced_fetch = own.access->tag && !own.access->kind.outlives_call;
    begin_draft(before);
    for (uint32_t index = 0, alike = 0; index < before->count; index++) {
        struct history_entry entry = before->entries[index];
        if (entry.bytes & touch->bytes) {
            adds_nothing |= is_echo(&entry, touch);
            if (access_supersedes(touch->access, entry.access, judge(&entry, touch)))
                entry.bytes &= ~(uint32_t)touch->bytes;
        }
        if (is_coalesced_fetch && entry.access->carried && entry.access->kind.is_remote) {
            coalescing_pool(entry.access);
            entry.is_seen = entry.access->kind.outlives_call;
        }
        if (is_alike(&entry, touch) && ++alike > MOST_ENTRIES_ALIKE)
            give_up(&entry);
        if (entry.access == own.access && !entry.is_seen)
            own.bytes |= entry.bytes;
        else if (entry.bytes)
            store.draft[store.draft_count++] = entry;
    }
    if (adds_nothing)
        return history;
    insert_in_draft(own);
    return finish_draft(before) | touch->access->tag << TAG_SHIFT;
}

static void acquire(struct agent *agent, const struct access_record *access)
{
    size_t slot = access->agent->slot;
    if (access->agent != agent && clock_raise(&agent->acquired, slot, access->version)) {
        agent_learn(agent, &access->carried->clock);
        agent_learn_time(agent, slot, access->time);
        agent_learn_time(agent, ordering_slot(access->agent->pe), access->carried_ordering);
    }
}

uint32_t history_seen(uint32_t history, struct seen_value *sighting)
{
    const struct history *before = history_of(history);
    int owner = -1;
    begin_draft(before);
    for (uint32_t index = 0; index < before->count; index++) {
        struct history_entry entry = before->entries[index];
        const struct access_record *access = entry.access;
        if (entry.bytes & sighting->bytes && access->carried &&
            (sighting->sees_flags || kind_is_atomic(&access->kind))) {
            sighting->is_news |=
                !clock_knows(&sighting->agent->clock, access->agent->slot, access->time);
            acquire(sighting->agent, access);
            if (access->kind.outlives_call && access->kind.is_remote && !entry.is_seen)
                pending_arrived(access);
            entry.is_seen = access->kind.outlives_call;
            owner = access->kind.is_remote ? access->kind.target : owner;
        }
        store.draft[store.draft_count++] = entry;
    }
    coalescing_acquire(sighting->agent, sighting->variable);
    if (before->has_signal)
        pending_signal_seen(sighting->agent, sighting->variable, sighting->value);
    if (owner >= 0)
        pending_learn_deliveries(sighting->agent, owner);
    return finish_draft(before);
}

const struct access_record *history_local_write(uint32_t history, uint8_t *bytes, int pe,
                                                uint64_t since)
{
    const struct history *past = history_of(history);
    for (const struct history_entry *entry = past->entries; entry < past->entries + past->count;
         entry++) {
        const struct access_record *access = entry->access;
        if (entry->bytes & *bytes && access->kind.writes && !access->kind.is_remote &&
            access->agent->pe == pe && access->version >= since) {
            *bytes &= (uint8_t)entry->bytes;
            return access;
        }
    }
    return NULL;
}

bool history_carries_order(uint32_t history)
{
    return history_of(history)->carries_order;
}

bool history_tells_all(uint32_t history)
{
    return !history_of(history)->has_signal && !history_of(history)->has_coalesced;
}

bool histories_need_collecting(void)
{
    return store.new_bytes > LEAST_BYTES_TO_COLLECT + store.allowance;
}

void access_keep(struct access_record *access)
{
    access->is_marked = true;
}

void history_keep(uint32_t history)
{
    struct history *kept = history ? store.by_number[history & NUMBER_MASK] : NULL;
    if (kept && !kept->is_marked) {
        kept->is_marked = true;
        for (uint32_t index = 0; index < kept->count; index++)
            access_keep(kept->entries[index].access);
    }
}

/* Both return the bytes that remain. */
static size_t sweep_histories(void)
{
    size_t bytes = 0;
    for (uint32_t number = 1; number < store.capacity; number++) {
        struct history *history = store.by_number[number];
        if (history && history->is_marked) {
            history->is_marked = false;
            bytes += sizeof *history + history->count * sizeof *history->entries;
        } else if (history) {
            if (history->count <= MOST_ENTRIES_SHARED)
                HASH_DEL(store.by_entries, history);
            free(history);
            store.by_number[number] = NULL;
        }
    }
    store.next_number = 0;
    return bytes;
}

static size_t sweep_accesses(void)
{
    size_t bytes = 0;
    for (struct access_record **link = &store.accesses, *access; (access = *link);) {
        if (access->is_marked) {
            access->is_marked = false;
            bytes += sizeof *access;
            link = &access->next;
        } else {
            *link = access->next;
            pending_withdraw(access);
            snapshot_release(access->carried);
            free(access);
        }
    }
    pending_tidy();
    return bytes;
}

/* The next collection waits for garbage in proportion to the work of this one. */
void histories_sweep(size_t bytes_scanned)
{
    store.allowance = sweep_histories();
    store.allowance += sweep_accesses() + bytes_scanned / 4;
    store.new_bytes = 0;
}

void histories_close(void)
{
    histories_sweep(0);
    free(store.by_number);
    free(store.draft);
    store = (struct store){0};
}
