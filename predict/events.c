#include "predict/events.h"

#include "core/memory.h"

#include <stdint.h>
#include <stdlib.h>

/* A binary heap. */
static struct posting {
    double time;
    uint64_t number;
    struct event *event;
} * heap;
static size_t count, capacity;
static uint64_t next_number;

static bool precedes(const struct posting *one, const struct posting *other)
{
    return one->time != other->time ? one->time < other->time : one->number < other->number;
}

void events_post(struct event *event, double time)
{
    if (count == capacity)
        heap = reallocate(heap, capacity = 2 * capacity + 64, sizeof *heap);
    struct posting posting = {time, next_number++, event};
    size_t hole = count++;
    for (; hole && precedes(&posting, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = posting;
}

bool events_are_due(double time)
{
    return count && heap->time <= time;
}

struct event *events_take(double *time)
{
    if (!count)
        return NULL;
    struct posting first = *heap, last = heap[--count];
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    *time = first.time;
    return first.event;
}

void events_clear(void)
{
    free(heap);
    heap = NULL;
    count = capacity = 0;
}
