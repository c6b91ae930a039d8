#include "trace/touched.h"

#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <uthash.h>

struct numbered_object {
    struct touched object; /* the key: a block that takes another's place is another object */
    UT_hash_handle hh;
};

CACHE_ALIGNED _Atomic uint64_t touched_heap_changes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct numbered_object *entries; /* by number */
static struct numbered_object *table;

void touched_open(void)
{
    entries = allocate(OBJECT_LIMIT + 1, sizeof *entries);
    if (program_segments->count) /* read the symbols now, so that no PE's timeline shows it */
        symbols_read_variables();
}

void touched_destroy(void)
{
    HASH_CLEAR(hh, table);
    free(entries);
}

static bool identify(size_t key, struct touched *object)
{
    if (key & KEY_IN_IMAGE) {
        int executable = (int)((key & ~KEY_IN_IMAGE) >> IMAGE_KEY_SHIFT);
        const struct variable *variable = symbols_variable_at(executable, key & KEY_OFFSET_MASK);
        if (variable)
            *object = (struct touched){
                variable, {0}, variable->offset | (key & ~KEY_OFFSET_MASK), variable->size};
        return variable;
    }
    struct heap_block block;
    if (!partitions.allocator || !heap_find(partitions.allocator, key, &block))
        return false;
    *object = (struct touched){NULL, block.allocated_by, block.offset, block.size};
    return true;
}

static uint16_t number_of(const struct touched *object)
{
    struct numbered_object *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, table, object, sizeof *object, entry);
    if (!entry && HASH_COUNT(table) < OBJECT_LIMIT) {
        entry = &entries[HASH_COUNT(table) + 1];
        entry->object = *object;
        HASH_ADD(hh, table, object, sizeof *object, entry);
    }
    pthread_mutex_unlock(&lock);
    return entry ? (uint16_t)(entry - entries) : 0;
}

struct key_range touched_find(size_t key)
{
    struct touched object;
    if (!identify(key, &object))
        return (struct key_range){0, key, 1};
    return (struct key_range){number_of(&object), object.key, object.size};
}

size_t touched_count(void)
{
    return HASH_COUNT(table);
}

const struct touched *touched_numbered(size_t number)
{
    return &entries[number].object;
}
