/* A bell is where waiters sleep, and what is rung after a change that may end their wait.
 *
 * A sleeper raises has_sleepers, looks at its condition once more, and sleeps unless `rings` has
 * moved. A ringer makes its change and then looks at has_sleepers. One of the two must see the
 * other, which takes a full barrier on each side. Ringing is light: it has none of its own, for a
 * seq_cst change brings one. A put cannot afford even that, so its sleeper forces one on every
 * running thread instead (see enum ringing). The ringer lowers the flag, so a stream of puts pays
 * for one wake-up. */
#pragma once

#include "core/compiler.h"

#include <stdatomic.h>
#include <stdint.h>

/* Ready for use when zeroed. */
struct bell {
    _Atomic uint32_t has_sleepers;
    _Atomic uint32_t rings;
};

void bell_wake(struct bell *bell);

/* Is told of each bell_wake, for an observer that parks waiters itself. Set while no PE runs. */
extern INTERNAL void (*bell_listener)(struct bell *bell);

/* Enough after a seq_cst store or read-modify-write, and for waits that expect RUNG_LIGHTLY. */
static ALWAYS_INLINE void bell_ring_lightly(struct bell *bell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load(&bell->has_sleepers)))
        bell_wake(bell);
}
