#include "core/job/handles.h"

#include "core/job/ending.h"
#include "core/memory.h"

#include <stdlib.h>

/* The generation takes the 32 bits above these, and is never 0. */
enum { SLOT_BITS = 24, TAG_BITS = 8, SLOT_LIMIT = 1 << SLOT_BITS, FIRST_CHUNK_SLOTS = 64 };

struct handle_slot {
    _Atomic uintptr_t handle; /* 0 while the slot is free */
    _Atomic(void *) object;
    _Atomic uint8_t uses;
    uint32_t next_free; /* like first_free, one more than a slot's number; 0 ends the list */
};

/* One count for all tables, so that a handle stays stale when its table is opened again. */
static uintptr_t next_generation(void)
{
    static _Atomic uint64_t handles_made;
    return atomic_fetch_add_explicit(&handles_made, 1, memory_order_relaxed) % UINT32_MAX + 1;
}

static int chunk_of(uint32_t number)
{
    return 31 - __builtin_clz(number / FIRST_CHUNK_SLOTS + 1);
}

/* NULL if the table has never grown that far. */
static struct handle_slot *slot_at(struct handle_table *table, uint32_t number)
{
    int chunk = chunk_of(number);
    struct handle_slot *slots = atomic_load_explicit(&table->chunks[chunk], memory_order_acquire);
    return slots ? &slots[number + FIRST_CHUNK_SLOTS - (1U * FIRST_CHUNK_SLOTS << chunk)] : NULL;
}

static struct handle_slot *live_slot(struct handle_table *table, uintptr_t handle)
{
    struct handle_slot *slot = handle ? slot_at(table, handle % SLOT_LIMIT) : NULL;
    /* Pairs with the release in handle_add. */
    if (!slot || atomic_load_explicit(&slot->handle, memory_order_acquire) != handle)
        return NULL;
    return slot;
}

static uint32_t take_slot(struct handle_table *table)
{
    if (table->first_free) {
        uint32_t number = table->first_free - 1;
        table->first_free = slot_at(table, number)->next_free;
        return number;
    }
    if (table->slots_used == SLOT_LIMIT)
        job_refuse("more than %d handles of one kind are in use; free those that are not needed",
                   SLOT_LIMIT);
    uint32_t number = table->slots_used++;
    if (!slot_at(table, number)) {
        int chunk = chunk_of(number);
        struct handle_slot *slots = allocate((size_t)FIRST_CHUNK_SLOTS << chunk, sizeof *slots);
        atomic_store_explicit(&table->chunks[chunk], slots, memory_order_release);
    }
    return number;
}

void handles_open(struct handle_table *table, uint8_t tag)
{
    *table = (struct handle_table){.tag = tag, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void handles_close(struct handle_table *table, void (*release)(void *object))
{
    /* Without the lock, because releasing one object may remove others. */
    for (uint32_t number = 0; number < table->slots_used; number++) {
        struct handle_slot *slot = slot_at(table, number);
        if (atomic_exchange(&slot->handle, 0) && release)
            release(slot->object);
    }
    for (int chunk = 0; chunk < HANDLE_CHUNKS; chunk++)
        free(atomic_exchange(&table->chunks[chunk], NULL));
    table->slots_used = table->first_free = 0;
}

uintptr_t handle_add(struct handle_table *table, void *object)
{
    pthread_mutex_lock(&table->lock);
    uint32_t number = take_slot(table);
    struct handle_slot *slot = slot_at(table, number);
    uintptr_t handle = (next_generation() << TAG_BITS | table->tag) << SLOT_BITS | number;
    atomic_store_explicit(&slot->object, object, memory_order_relaxed);
    atomic_store_explicit(&slot->uses, (uint8_t)(slot->uses + 1), memory_order_relaxed);
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
    pthread_mutex_unlock(&table->lock);
    return handle;
}

void *handle_find(struct handle_table *table, uintptr_t handle)
{
    struct handle_slot *slot = live_slot(table, handle);
    return slot ? atomic_load_explicit(&slot->object, memory_order_relaxed) : NULL;
}

static uint32_t short_form(const struct handle_slot *slot, uintptr_t handle)
{
    return ((uint32_t)slot->uses << SLOT_BITS | handle % SLOT_LIMIT) % (1U << SHORT_HANDLE_BITS);
}

bool handle_shorten(struct handle_table *table, uintptr_t handle, uint32_t *shortened)
{
    const struct handle_slot *slot = live_slot(table, handle);
    if (slot)
        *shortened = short_form(slot, handle);
    return slot;
}

uintptr_t handle_lengthen(struct handle_table *table, uint32_t shortened)
{
    const struct handle_slot *slot = slot_at(table, shortened % SLOT_LIMIT);
    uintptr_t handle = slot ? atomic_load_explicit(&slot->handle, memory_order_acquire) : 0;
    return handle && short_form(slot, handle) == shortened ? handle : 0;
}

uint8_t handle_tag(uintptr_t handle)
{
    return (uint8_t)(handle >> SLOT_BITS);
}

void handle_remove(struct handle_table *table, uintptr_t handle)
{
    pthread_mutex_lock(&table->lock);
    struct handle_slot *slot = live_slot(table, handle);
    if (slot) {
        atomic_store_explicit(&slot->handle, 0, memory_order_relaxed);
        slot->next_free = table->first_free;
        table->first_free = handle % SLOT_LIMIT + 1;
    }
    pthread_mutex_unlock(&table->lock);
}

void handles_visit(struct handle_table *table, void (*visit)(void *object, void *context),
                   void *context)
{
    pthread_mutex_lock(&table->lock);
    for (uint32_t number = 0; number < table->slots_used; number++) {
        struct handle_slot *slot = slot_at(table, number);
        if (slot->handle)
            visit(slot->object, context);
    }
    pthread_mutex_unlock(&table->lock);
}
