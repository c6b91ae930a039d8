#include "core/collectives/rounds.h"

#include "core/memory.h"

#include <stdlib.h>

struct rounds *rounds_create(int size)
{
    struct rounds *rounds = allocate_aligned(1, sizeof *rounds);
    struct part **parts = allocate_aligned(ROUND_BUFFERS * (size_t)size + 1, sizeof *parts);
    _Atomic uint64_t *claims = allocate_aligned(ROUND_BUFFERS * (size_t)size + 1, sizeof *claims);
    for (int index = 0; index < ROUND_BUFFERS; index++) {
        struct round_buffer *buffer = &rounds->buffers[index];
        atomic_init(&buffer->phase, 2 * (uint64_t)index);
        buffer->parts = parts + index * size;
        buffer->claims = claims + index * size;
    }
    rounds->members = allocate_aligned(size ? (size_t)size : 1, sizeof *rounds->members);
    if (size && size <= SMALL_GROUP_MEMBERS)
        rounds->slots = allocate_aligned(2 * (size_t)size + 1, CACHE_LINE);
    pthread_mutex_init(&rounds->queue_lock, NULL);
    return rounds;
}

void rounds_destroy(struct rounds *rounds)
{
    while (rounds->queue) {
        struct queued_round *queued = rounds->queue;
        HASH_DEL(rounds->queue, queued);
        free(queued);
    }
    free(rounds->buffers[0].parts);
    free(rounds->buffers[0].claims);
    free(rounds->members);
    free(rounds->slots);
    free(rounds);
}
