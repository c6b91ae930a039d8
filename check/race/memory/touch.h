/* The way from an access to the cells of the words that it touches.
 *
 * Judging an access against a history takes the detector's one lock. But the outcome depends only
 * on the line, the bytes, the history and the agent's version, and loops meet the same ones over
 * and over. So each thread remembers its outcomes as shortcuts, and nearly every word costs one
 * look-up and one store, with no lock. */
#pragma once

#include "check/race/checked_thread.h"
#include "check/race/memory/coalescing.h"
#include "check/race/memory/history.h"
#include "check/race/memory/shadow.h"
#include "check/race/order/direct_access.h"

enum { ALL_BYTES = 0xff };

/* A record that is not shared, and is safe from the collector until the thread's next.
 * It needs the lock. */
struct access_record *record_new(const struct access_kind *kind);

/* The record of this kind at the agent's present version. Making one that carries order is a
 * release. */
struct access_record *record_for(struct access_kind kind);

/* Judges the access at every word of the region, and records it there. */
void touch_region(struct access_record *access, struct region region,
                  const struct clock *known_to_writers);

/* The thread has seen the value of a variable. Returns whether it heard of a new write there. */
bool see_variable(const char *variable, size_t size, bool sees_flags, const uint64_t *value);
/* The same for a nonblocking fetch that is complete, with the lock held. */
void see_fetched_values(const struct access_record *fetch);

/* A load or a store that has no shortcut. */
void touch_slowly(uintptr_t address, size_t size, uint64_t key, bool writes,
                  const void *return_address);

static ALWAYS_INLINE uint8_t bytes_in_word(uintptr_t address, size_t size)
{
    return (uint8_t)(((1u << size) - 1) << address % WORD);
}

/* A line is known by its return address or its record's serial; a tag tells which. */
enum key_tag { KEY_LOAD, KEY_STORE, KEY_RECORD, KEY_FETCH, KEY_WATCH };

static ALWAYS_INLINE uint64_t shortcut_key(uint64_t line, enum key_tag tag, uint8_t bytes)
{
    return line << 11 | (uint64_t)tag << 8 | bytes;
}

static ALWAYS_INLINE struct shortcut *shortcut_for(struct checked_thread *thread, uint64_t key,
                                                   uint32_t before)
{
    return &thread->shortcuts[(key + ((uint64_t)before << 32)) * 0x9e3779b97f4a7c15 >>
                              (64 - SHORTCUT_BITS)];
}

/* Moves the cell on if the thread remembers how. Returns the shortcut that it took, or NULL. */
static ALWAYS_INLINE const struct shortcut *
take_shortcut(struct checked_thread *thread, uint64_t version, uint64_t key, shadow_cell *cell)
{
    uint32_t before = atomic_load_explicit(cell, memory_order_acquire);
    const struct shortcut *shortcut = shortcut_for(thread, key, before);
    if (UNLIKELY(shortcut->key != key || shortcut->origin != (version << 32 | before)))
        return NULL;
    return move_cell(cell, before, shortcut->after, &shortcut->is_contested) ? shortcut : NULL;
}

/* Whether an access to a closed page is worth opening it. */
static ALWAYS_INLINE bool is_worth_checking(struct checked_thread *thread, uintptr_t address)
{
    return may_be_symmetric(address) || shadow_may_be_exposed(address) ||
           atomic_load_explicit(&thread->checks_private_memory, memory_order_relaxed);
}

/* False when a small access can be passed over at once, without making its record. */
static ALWAYS_INLINE bool may_be_worth_checking(struct region region)
{
    uintptr_t start = (uintptr_t)region.start;
    return region.blocks != 1 || start % SHADOW_PAGE + region.block_size > SHADOW_PAGE ||
           shadow_find(start) || is_worth_checking(this_checked_thread, start);
}

static ALWAYS_INLINE struct recent *recent_for(struct checked_thread *thread, enum access_role role,
                                               const void *return_address, uint64_t context,
                                               int target)
{
    uint64_t line = ((uintptr_t)return_address + (context << 32)) * 32 + role;
    uint64_t index = (line * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)) + (uint64_t)target;
    return &thread->recent[index % COUNT_OF(thread->recent)];
}

/* The record that record_for would return, or NULL if it has yet to be made. The rest of a kind
 * follows from these. */
static ALWAYS_INLINE struct access_record *record_recall(enum access_role role, struct call call,
                                                         uint64_t context, int target)
{
    struct checked_thread *thread = this_checked_thread;
    const struct recent *recent = recent_for(thread, role, call.return_address, context, target);
    if (recent->version != agent_version_of(thread))
        return NULL;
    const struct access_kind *kind = &recent->access->kind;
    bool is_same = kind->call.return_address == call.return_address && kind->role == role &&
                   kind->call.routine == call.routine && kind->context == context &&
                   kind->target == target;
    return is_same ? recent->access : NULL;
}

/* A closed page has no tags, so this saves the look at its state, which among many PEs is a miss.
 */
static ALWAYS_INLINE bool has_tag_of(uintptr_t address, const struct access_record *access)
{
    struct chunk *chunk = access->tag ? shadow_chunk_of(address) : NULL;
    return chunk &&
           atomic_load_explicit(&chunk->cells[address % CHUNK_SIZE / WORD], memory_order_acquire) >>
                   TAG_SHIFT ==
               access->tag;
}

/* As touch_region, for what mostly lies within one word. */
static ALWAYS_INLINE void touch_variable(struct access_record *access, const char *variable,
                                         size_t size)
{
    struct checked_thread *thread = this_checked_thread;
    uintptr_t address = (uintptr_t)variable;
    if (LIKELY(address % WORD + size <= WORD)) {
        if (has_tag_of(address, access))
            return;
        shadow_cell *cell = shadow_find(address);
        uint64_t key = shortcut_key(access->serial, KEY_RECORD, bytes_in_word(address, size));
        if (LIKELY(cell && take_shortcut(thread, thread->version, key, cell)))
            return;
    }
    touch_region(access, region_of(variable, 1, size), NULL);
}
