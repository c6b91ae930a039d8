#include "core/waiting/round_robin.h"

#include "core/job/memo.h"

#include <stdbool.h>
#include <stdint.h>

enum { ARRAYS_REMEMBERED = 4, LEAST_SEARCHES_PER_JUMP = 32 };

struct array_cursor {
    const void *array, *mask;
    size_t next;
    const void *witness; /* the element that was there, in an array of handles */
};

static THREAD_LOCAL unsigned oldest;
static THREAD_LOCAL uint64_t random_state;

static uint64_t draw(void)
{
    return random_state = random_state * 6364136223846793005U + 1442695040888963407U;
}

/* Without a division: the product fits only for the lowest of so many parts of the range. */
static bool is_one_in(size_t odds)
{
    uint64_t product;
    return !__builtin_mul_overflow(draw(), odds, &product);
}

static struct array_cursor *cursor_of(const void *array, const void *mask)
{
    struct array_cursor *cursors =
        thread_memo(MEMO_ROUND_ROBIN, ARRAYS_REMEMBERED * sizeof *cursors);
    for (struct array_cursor *cursor = cursors; cursor < cursors + ARRAYS_REMEMBERED; cursor++)
        if (cursor->array == array && cursor->mask == mask)
            return cursor;
    struct array_cursor *cursor = &cursors[oldest++ % ARRAYS_REMEMBERED];
    *cursor = (struct array_cursor){array, mask, 0, NULL};
    return cursor;
}

size_t *round_robin_cursor(const void *array, const void *mask, size_t count)
{
    struct array_cursor *cursor = cursor_of(array, mask);
    /* A jump may cost a pass over the array, so a longer one has fewer. */
    if (is_one_in(count + LEAST_SEARCHES_PER_JUMP))
        cursor->next = (size_t)(draw() >> 24) % count;
    else if (cursor->next >= count)
        cursor->next = 0;
    return &cursor->next;
}

size_t round_robin_begin(const void *const *handles, size_t count)
{
    struct array_cursor *cursor = cursor_of(handles, NULL);
    bool is_same = cursor->next < count && cursor->witness == handles[cursor->next];
    if (!is_same)
        return 0;
    size_t start = *round_robin_cursor(handles, NULL, count);
    cursor->witness = handles[start];
    return start;
}

void round_robin_end(const void *const *handles, size_t next)
{
    *cursor_of(handles, NULL) = (struct array_cursor){handles, NULL, next, handles[next]};
}
