/* The untyped atomic operation. All are sequentially consistent, and work on the bits of a 32-bit
 * or 64-bit word, which serves floats and signed sums too. */
#pragma once

#include "core/waiting/wait.h"
#include "shmem/operations/direct.h"

#include <string.h>

#define APPLY_TO_WORD(word_t)                                                                      \
    static ALWAYS_INLINE word_t apply_to_##word_t(enum atomic_action action, _Atomic word_t *word, \
                                                  word_t operand, word_t expected)                 \
    {                                                                                              \
        switch (action) {                                                                          \
        case ATOMIC_SWAP:                                                                          \
            return atomic_exchange(word, operand);                                                 \
        case ATOMIC_COMPARE_SWAP:                                                                  \
            atomic_compare_exchange_strong(word, &expected, operand);                              \
            return expected;                                                                       \
        case ATOMIC_ADD:                                                                           \
            return atomic_fetch_add(word, operand);                                                \
        case ATOMIC_AND:                                                                           \
            return atomic_fetch_and(word, operand);                                                \
        case ATOMIC_OR:                                                                            \
            return atomic_fetch_or(word, operand);                                                 \
        case ATOMIC_XOR:                                                                           \
            return atomic_fetch_xor(word, operand);                                                \
        default:                                                                                   \
            return atomic_load(word);                                                              \
        }                                                                                          \
    }
APPLY_TO_WORD(uint32_t)
APPLY_TO_WORD(uint64_t)
#undef APPLY_TO_WORD

static ALWAYS_INLINE size_t atomic_size(enum scalar scalar)
{
    return scalar == SCALAR_INT32 || scalar == SCALAR_UINT32 || scalar == SCALAR_FLOAT ? 4 : 8;
}

static ALWAYS_INLINE void apply_atomic(struct atomic *atomic)
{
    void *word = atomic->target;
    if (atomic_size(atomic->scalar) == 4)
        atomic->before = apply_to_uint32_t(atomic->action, word, (uint32_t)atomic->operand,
                                           (uint32_t)atomic->expected);
    else
        atomic->before = apply_to_uint64_t(atomic->action, word, atomic->operand, atomic->expected);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first bytes are its low ones");

static ALWAYS_INLINE uint64_t bits_of(const void *value, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, value, size);
    return bits;
}

/* Writes the bits to *value, and returns value. */
static ALWAYS_INLINE void *from_bits(void *value, uint64_t bits, size_t size)
{
    return memcpy(value, &bits, size);
}

enum atomic_form { UPDATING, FETCHING, FETCHING_NBI, SIGNALING, SIGNAL_FETCHING };

/* Everything about a routine that is known when it is compiled. */
struct atomic_routine {
    enum atomic_action action : 8;
    enum scalar scalar : 8;
    enum atomic_form form : 8;
};

/* Returns what the word held. `result` is for FETCHING_NBI. */
uint64_t atomic_slowly(struct call call, shmem_ctx_t ctx, struct atomic_routine routine,
                       const void *dest, uint64_t operand, uint64_t expected, int pe, void *result);

/* The same for UPDATING, which observers may pass unwritten (core/job/observer.h). */
void update_slowly(struct call call, shmem_ctx_t ctx, struct atomic_routine routine,
                   const void *dest, uint64_t operand, int pe);

/* For FETCHING_NBI, which is too rare to be worth inlining. */
void atomic_nbi(struct call call, shmem_ctx_t ctx, struct atomic_routine routine, const void *dest,
                uint64_t operand, uint64_t expected, int pe, void *result);

/* Rings the target's bell, and counts the fetch as a possible poll. Returns `before`, so that the
 * caller has nothing to keep across the call: a locked instruction would wait for the pushes. */
uint64_t conclude_fetching_update(struct target target, uint64_t before);

static ALWAYS_INLINE uint64_t apply_directly(struct atomic_routine routine, struct target target,
                                             uint64_t operand, uint64_t expected)
{
    struct atomic atomic = {routine.action, routine.scalar, target.address, operand, expected, 0};
    apply_atomic(&atomic);
    if (routine.action == ATOMIC_FETCH)
        return poll_fetched(target.address, atomic.before);
    if (routine.form == UPDATING || routine.form == SIGNALING)
        bell_ring_lightly(&target.pe->bell);
    else if (UNLIKELY(atomic_load(&target.pe->bell.has_sleepers) || is_oversubscribed()))
        return conclude_fetching_update(target, atomic.before);
    return atomic.before;
}

static ALWAYS_INLINE uint64_t atomic(const char *name, shmem_ctx_t ctx,
                                     struct atomic_routine routine, const void *dest,
                                     uint64_t operand, uint64_t expected, int pe)
{
    struct target target = reach_directly(ctx, dest, atomic_size(routine.scalar), pe);
    if (LIKELY(target.address))
        return apply_directly(routine, target, operand, expected);
    if (routine.form != UPDATING)
        return atomic_slowly(CALL_OF(name), ctx, routine, dest, operand, expected, pe, NULL);
    update_slowly(CALL_OF(name), ctx, routine, dest, operand, pe);
    return 0;
}
