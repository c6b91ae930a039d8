/* Handles for the objects that programs hold: teams, contexts, communicators. A handle is a number,
 * not an address, so a stale or made-up one is recognized and never followed. Its bits, from the
 * top: the slot's generation, the table's tag, the slot. All are above 4095, which leaves the small
 * numbers to the APIs' predefined handles. Lookups take no lock. */
#pragma once

#include "core/hash.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { HANDLE_CHUNKS = 24, SHORT_HANDLE_BITS = 28 };

struct handle_table {
    uint8_t tag;
    pthread_mutex_t lock;
    uint32_t slots_used, first_free;
    /* Each chunk is twice the size of the one before, and none ever moves. */
    _Atomic(struct handle_slot *) chunks[HANDLE_CHUNKS];
};

/* Tables with different tags reject each other's handles. */
void handles_open(struct handle_table *table, uint8_t tag);

/* Passes each remaining object to release, if that is not NULL. The table is then empty, and can be
 * used again. */
void handles_close(struct handle_table *table, void (*release)(void *object));

uintptr_t handle_add(struct handle_table *table, void *object);

/* The object, or NULL if the handle is not a live one of this table. */
void *handle_find(struct handle_table *table, uintptr_t handle);

/* The short form of a live handle is its slot, and the last four bits of how often that was used.
 * It is the same in every run. Lengthening one that is stale gives 0, 15 times out of 16. */
bool handle_shorten(struct handle_table *table, uintptr_t handle, uint32_t *shortened);
uintptr_t handle_lengthen(struct handle_table *table, uint32_t shortened);

uint8_t handle_tag(uintptr_t handle);

void handle_remove(struct handle_table *table, uintptr_t handle);

/* Visits each live object. The visitor must leave the table alone. */
void handles_visit(struct handle_table *table, void (*visit)(void *object, void *context),
                   void *context);

/* For tables with handles as keys, predefined ones too. Generations count up. */
static inline unsigned hash_handle(const void *handle)
{
    uintptr_t bits = (uintptr_t)handle;
    return hash_serial(0, bits >> 32 ? bits >> 32 : bits);
}
