/* Arrays that grow. They are empty when zeroed; free their items. */
#pragma once

#include "core/memory.h"

#define ARRAY_OF(type)      \
    struct {                \
        type *items;        \
        size_t count, room; \
    }

static inline void *array_with_room(void *items, size_t count, size_t *room, size_t size)
{
    if (count < *room)
        return items;
    *room = 2 * count + 8;
    return reallocate(items, *room, size);
}

#define APPEND(array, ...)                                                                       \
    do {                                                                                         \
        (array).items =                                                                          \
            array_with_room((array).items, (array).count, &(array).room, sizeof *(array).items); \
        (array).items[(array).count] = (__VA_ARGS__);                                            \
        (array).count++;                                                                         \
    } while (0)
