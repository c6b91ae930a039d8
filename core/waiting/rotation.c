#include "core/waiting/rotation.h"

#include "core/compiler.h"

#include <stdint.h>

enum { ARRAYS_REMEMBERED = 4, LEAST_SEARCHES_PER_JUMP = 32 };

struct cursor {
    const void *array, *mask;
    size_t next;
};

static THREAD_LOCAL struct {
    struct cursor cursors[ARRAYS_REMEMBERED];
    unsigned oldest;
    size_t searches; /* since the last jump */
    uint64_t random;
} own;

static size_t draw_below(size_t bound)
{
    own.random = own.random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(own.random >> 24) % bound;
}

static struct cursor *cursor_of(const void *array, const void *mask)
{
    for (struct cursor *cursor = own.cursors; cursor < own.cursors + ARRAYS_REMEMBERED; cursor++)
        if (cursor->array == array && cursor->mask == mask)
            return cursor;
    struct cursor *cursor = &own.cursors[own.oldest++ % ARRAYS_REMEMBERED];
    *cursor = (struct cursor){array, mask, 0};
    return cursor;
}

size_t *rotation_cursor(const void *array, const void *mask, size_t count)
{
    struct cursor *cursor = cursor_of(array, mask);
    /* A jump may cost a pass over the array, so they are at least that many searches apart. */
    if (++own.searches > count + LEAST_SEARCHES_PER_JUMP && draw_below(2)) {
        own.searches = 0;
        cursor->next = draw_below(count);
    } else if (cursor->next >= count) {
        cursor->next = 0;
    }
    return &cursor->next;
}
