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

enum { LEAST_BYTES_TO_COLLECT = 2 << 20 };
/* Longer histories seldom recur, so looking for their equal costs more than it saves. */
enum { MOST_ENTRIES_SHARED = 12 };
/* A touch passes over its word's history, to which each context with an access pending adds one. */
enum { MOST_ENTRIES_ALIKE = 32 };

/* Equal histories are looked for among so many recent ones. One that is not found costs only room.
 */
enum { SHARED_HISTORIES = 1 << 14 };

enum trait { CARRIES_ORDER = 1, IS_SIGNAL = 2, IS_COALESCED = 4 };

/* It has no padding, so that equal histories have equal bytes. */
struct history_entry {
    struct access_record *access;
    uint32_t slot;   /* of its agent. This and the traits save looking at most records. */
    uint8_t sharing; /* see access_sharing */
    uint8_t traits, bytes;
    bool is_seen;
};

/* Most have one entry, which then needs no block. */
struct history {
    union {
        struct access_record *access;  /* of the only entry */
        struct history_entry *entries; /* by their accesses' serials */
    };
    uint32_t count; /* 0 if its number is unused */
    bool is_marked;
    uint8_t traits; /* of any entry */
    uint8_t bytes;  /* this and is_seen are the only entry's */
    bool is_seen;
};

static struct store {
    struct history *by_number;
    uint32_t numbers, capacity, next_number;
    uint32_t shared[SHARED_HISTORIES]; /* by hash; any may have been collected since */
    struct access_record **accesses;
    size_t access_count, access_capacity;
    uint64_t last_serial;
    size_t new_bytes, allowance;
    struct history_entry *draft;
    uint32_t draft_count, draft_capacity;
} store;

/* It is good until the next is made. */
static const struct history *history_of(uint32_t cell)
{
    static const struct history empty;
    return cell ? &store.by_number[cell & NUMBER_MASK] : &empty;
}

static struct history_entry entry_of(struct access_record *access, uint8_t bytes, bool is_seen)
{
    int traits = (access->carried ? CARRIES_ORDER : 0) | (access->tag ? IS_COALESCED : 0) |
                 (kind_is_signal(&access->kind) ? IS_SIGNAL : 0);
    return (struct history_entry){
        access, (uint32_t)access->agent->slot, access_sharing(access), (uint8_t)traits, bytes,
        is_seen};
}

/* `only` is room for an only entry. */
static const struct history_entry *entries_of(const struct history *history,
                                              struct history_entry *only)
{
    if (history->count > 1)
        return history->entries;
    if (history->count)
        *only = entry_of(history->access, history->bytes, history->is_seen);
    return only;
}

static size_t size_of_record(bool has_extras)
{
    return sizeof(struct access_record) + (has_extras ? sizeof(struct access_extras) : 0);
}

static size_t size_of_history(size_t count)
{
    return sizeof(struct history) + (count > 1 ? count * sizeof(struct history_entry) : 0);
}

struct access_record *access_new(struct agent *agent, const struct access_kind *kind,
                                 bool is_of_one_call)
{
    uint64_t bookmark = this_thread ? this_thread->bookmark : 0;
    bool has_extras =
        is_of_one_call || bookmark || kind->is_of_mpi || (kind->outlives_call && !kind->is_remote);
    struct access_record *access = reallocate(NULL, 1, size_of_record(has_extras));
    *access = (struct access_record){.kind = *kind,
                                     .agent = agent,
                                     .time = agent_time(agent),
                                     .serial = ++store.last_serial,
                                     .has_extras = has_extras};
    if (has_extras)
        *access->extras = (struct access_extras){.bookmark = bookmark, .version = agent->version};
    store.new_bytes += size_of_record(has_extras);
    if (kind_releases(kind)) {
        store.new_bytes += journal_next_size(&agent->journal);
        access->carried = journal_snapshot(&agent->journal);
        access->carried_ordering = clock_time(&agent->clock, ordering_slot(agent->pe));
        polls_note_flag(access);
    }
    if (kind->outlives_call)
        pending_issue(access);
    coalescing_enroll(access);
    if (store.access_count == store.access_capacity) {
        store.access_capacity = 2 * store.access_capacity + 1024;
        store.accesses = reallocate(store.accesses, store.access_capacity, sizeof *store.accesses);
    }
    store.accesses[store.access_count++] = access;
    return access;
}

uint64_t access_next_serial(void)
{
    return store.last_serial + 1;
}

static uint32_t unused_number(void)
{
    do
        store.next_number++;
    while (store.next_number < store.numbers && store.by_number[store.next_number].count);
    if (store.next_number >= store.capacity) {
        store.capacity = 2 * store.capacity + 1024;
        store.by_number = reallocate(store.by_number, store.capacity, sizeof *store.by_number);
    }
    if (store.next_number >= store.numbers)
        store.numbers = store.next_number + 1;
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
    uint64_t rest = 2u * latest->bytes + latest->is_seen;
    for (const struct history_entry *entry = store.draft; entry < latest; entry++)
        rest = hash_serial(rest << 32 | (2u * entry->bytes + entry->is_seen),
                           (uintptr_t)entry->access);
    return hash_serial(rest, latest->access->serial);
}

static bool is_as_drafted(uint32_t number)
{
    const struct history *history = history_of(number);
    if (history->count != store.draft_count)
        return false;
    if (history->count > 1)
        return !memcmp(store.draft, history->entries, history->count * sizeof *store.draft);
    return !history->count ||
           (history->access == store.draft->access && history->bytes == store.draft->bytes &&
            history->is_seen == store.draft->is_seen);
}

static uint32_t finish_draft(uint32_t before)
{
    if (is_as_drafted(before))
        return before & NUMBER_MASK;
    uint32_t count = store.draft_count;
    uint32_t *shared =
        count <= MOST_ENTRIES_SHARED ? &store.shared[hash_draft() % SHARED_HISTORIES] : NULL;
    if (shared && is_as_drafted(*shared))
        return *shared;

    struct history history = {.access = store.draft->access,
                              .count = count,
                              .bytes = store.draft->bytes,
                              .is_seen = store.draft->is_seen};
    for (uint32_t index = 0; index < count; index++)
        history.traits |= store.draft[index].traits;
    if (count > 1)
        history.entries = memcpy(reallocate(NULL, count, sizeof *store.draft), store.draft,
                                 count * sizeof *store.draft);
    uint32_t number = unused_number();
    store.by_number[number] = history;
    store.new_bytes += size_of_history(count);
    if (shared)
        *shared = number;
    return number;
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
        if (later->kind.is_remote && have_one_owner(earlier, later))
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

/* Many PEs may read or update one word, and then most entries are neither to be reported nor to be
 * forgotten. */
static bool is_bystander(const struct history_entry *entry, const struct history_entry *own,
                         const struct clock *known)
{
    if (!own->sharing || entry->sharing != own->sharing || entry->slot == own->slot)
        return false;
    return entry->traits & CARRIES_ORDER || !clock_knows(known, entry->slot, entry->access->time);
}

uint32_t history_after(uint32_t history, const struct touch *touch)
{
    const struct history *before = history_of(history);
    struct history_entry only,
        own = entry_of((struct access_record *)touch->access, touch->bytes, false);
    const struct history_entry *entries = entries_of(before, &only);
    bool adds_nothing = false;
    bool is_coalesced_fetch = own.access->tag && !own.access->kind.outlives_call;
    begin_draft(before);
    for (uint32_t index = 0, alike = 0; index < before->count; index++) {
        if (!is_coalesced_fetch && is_bystander(&entries[index], &own, touch->known)) {
            store.draft[store.draft_count++] = entries[index];
            continue;
        }
        struct history_entry entry = entries[index];
        if (entry.bytes & touch->bytes) {
            adds_nothing |= is_echo(&entry, touch);
            if (access_supersedes(touch->access, entry.access, judge(&entry, touch)))
                entry.bytes &= (uint8_t)~touch->bytes;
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
    return finish_draft(history) | (uint32_t)touch->access->tag << TAG_SHIFT;
}

static void acquire(struct agent *agent, const struct access_record *access)
{
    size_t slot = access->agent->slot;
    if (access->agent != agent) {
        agent_take_in(agent, access->carried);
        agent_learn_time(agent, slot, access->time);
        agent_learn_time(agent, ordering_slot(access->agent->pe), access->carried_ordering);
    }
}

uint32_t history_seen(uint32_t history, struct seen_value *sighting)
{
    const struct history *before = history_of(history);
    struct history_entry only;
    const struct history_entry *entries = entries_of(before, &only);
    int owner = -1;
    begin_draft(before);
    for (uint32_t index = 0; index < before->count; index++) {
        struct history_entry entry = entries[index];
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
    if (before->traits & IS_SIGNAL)
        pending_signal_seen(sighting->agent, sighting->variable, sighting->value);
    if (owner >= 0)
        pending_learn_deliveries(sighting->agent, owner);
    return finish_draft(history);
}

size_t history_length(uint32_t history)
{
    return history_of(history)->count;
}

const struct access_record *history_local_write(uint32_t history, uint8_t *bytes, int pe,
                                                uint64_t since)
{
    const struct history *past = history_of(history);
    struct history_entry only;
    const struct history_entry *entries = entries_of(past, &only);
    for (const struct history_entry *entry = entries; entry < entries + past->count; entry++) {
        const struct access_record *access = entry->access;
        if (entry->bytes & *bytes && access->kind.writes && !access->kind.is_remote &&
            access->agent->pe == pe && access->serial >= since) {
            *bytes &= entry->bytes;
            return access;
        }
    }
    return NULL;
}

bool history_carries_order(uint32_t history)
{
    return history_of(history)->traits & CARRIES_ORDER;
}

bool history_tells_all(uint32_t history)
{
    return !(history_of(history)->traits & (IS_SIGNAL | IS_COALESCED));
}

void histories_allow_for(size_t bytes_scanned)
{
    store.allowance += bytes_scanned / 4;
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
    struct history *kept = history ? &store.by_number[history & NUMBER_MASK] : NULL;
    if (kept && kept->count && !kept->is_marked) {
        kept->is_marked = true;
        for (uint32_t index = 0; index < kept->count; index++)
            access_keep(kept->count > 1 ? kept->entries[index].access : kept->access);
    }
}

/* Both return the bytes that remain. */
static size_t sweep_histories(void)
{
    size_t bytes = 0;
    for (uint32_t number = 1; number < store.numbers; number++) {
        struct history *history = &store.by_number[number];
        if (history->is_marked) {
            history->is_marked = false;
            bytes += size_of_history(history->count);
        } else {
            if (history->count > 1)
                free(history->entries);
            history->count = 0;
        }
    }
    store.next_number = 0;
    return bytes;
}

static size_t sweep_accesses(void)
{
    size_t bytes = 0, kept = 0;
    for (size_t index = 0; index < store.access_count; index++) {
        struct access_record *access = store.accesses[index];
        if (access->is_marked) {
            access->is_marked = false;
            bytes += size_of_record(access->has_extras);
            store.accesses[kept++] = access;
        } else {
            pending_withdraw(access);
            snapshot_release(access->carried);
            free(access);
        }
    }
    store.access_count = kept;
    pending_tidy();
    return bytes;
}

/* The next collection waits for garbage in proportion to the work of this one. */
void histories_sweep(size_t bytes_scanned)
{
    store.allowance = sweep_histories();
    store.allowance += sweep_accesses();
    histories_allow_for(bytes_scanned);
    store.new_bytes = 0;
}

void histories_close(void)
{
    histories_sweep(0);
    free(store.by_number);
    free(store.accesses);
    free(store.draft);
    memset(&store, 0, sizeof store);
}
