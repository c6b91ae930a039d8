#include "check/race/lock.h"

#include "core/compiler.h"
#include "core/system/os.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum { SPINS = 200, NAP_NANOSECONDS = 50000 };

static struct {
    CACHE_ALIGNED atomic_bool is_held;
    bool holder_heads_queue;
    CACHE_ALIGNED pthread_mutex_t queue;
} lock = {.queue = PTHREAD_MUTEX_INITIALIZER};

static bool take_soon(void)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (!atomic_load_explicit(&lock.is_held, memory_order_relaxed) &&
            !atomic_exchange_explicit(&lock.is_held, true, memory_order_acquire))
            return true;
        os_spin_pause();
    }
    return false;
}

/* The nap must not be where the program's thread is cancelled. */
static COLD void take_in_turn(void)
{
    int old_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &old_state);
    pthread_mutex_lock(&lock.queue);
    while (!take_soon())
        nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    lock.holder_heads_queue = true;
    pthread_setcancelstate(old_state, NULL);
}

void lock_take(void)
{
    if (UNLIKELY(atomic_exchange_explicit(&lock.is_held, true, memory_order_acquire)) &&
        !take_soon())
        take_in_turn();
}

/* The next in the queue is woken only afterwards, since it may take this thread's core. */
void lock_leave(void)
{
    bool heads_queue = lock.holder_heads_queue;
    lock.holder_heads_queue = false;
    atomic_store_explicit(&lock.is_held, false, memory_order_release);
    if (UNLIKELY(heads_queue))
        pthread_mutex_unlock(&lock.queue);
}
