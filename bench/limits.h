/* What the machine allows any library: each row's unavoidable steps in plain C, with no check and
 * no bookkeeping. The PEs themselves run them, so a limit and its row share cores and caches. */
#pragma once

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { LINE = 64, LIMIT_CORES = 2 };

/* Zeroed memory that every PE can reach. */
struct board {
    struct {
        _Alignas(2 * LINE) _Atomic long value;
    } flags[2], arrivals[LIMIT_CORES], next_ticket, served_ticket;
};

static struct {
    struct board *board;
    int me, pes;
    long trips, barriers;
    cpu_set_t cores;
} bare;

static inline void bare_open(struct board *board, int me, int pes)
{
    bare.board = board;
    bare.me = me;
    bare.pes = pes;
    sched_getaffinity(0, sizeof bare.cores, &bare.cores);
}

/* More PEs than cores do best when they are spread evenly, and stay so. */
static inline void bare_spread(void)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    for (size_t core = 0, found = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &bare.cores) && found++ == (size_t)bare.me % LIMIT_CORES)
            CPU_SET(core, &only);
    if (bare.pes > LIMIT_CORES)
        sched_setaffinity(0, sizeof only, &only);
}

static inline void bare_release(void)
{
    if (bare.pes > LIMIT_CORES)
        sched_setaffinity(0, sizeof bare.cores, &bare.cores);
}

/* libc's shortest function, under a name that the compiler knows nothing about. */
int *shortest_function(void) __asm__("__errno_location");

static inline long bare_call(void)
{
    return *shortest_function();
}

static inline void bare_copy(void *to, const void *from, size_t bytes)
{
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    copy(to, from, bytes);
}

/* A load for each cache line of the source, and a store for each of the target. Gaps in the target
 * may not be written, so there each element needs its own. */
__attribute__((always_inline)) static inline void bare_strided(int32_t *to, const int32_t *from,
                                                               ptrdiff_t to_stride,
                                                               ptrdiff_t from_stride,
                                                               ptrdiff_t count)
{
    enum { PER_LINE = LINE / sizeof *to };
    ptrdiff_t from_step = from_stride > PER_LINE ? from_stride : PER_LINE;
    ptrdiff_t to_step = to_stride > 1 ? to_stride : PER_LINE;
#pragma GCC unroll 8
    for (ptrdiff_t index = 0; index < count * from_stride; index += from_step)
        (void)((const volatile int32_t *)from)[index];
#pragma GCC unroll 8
    for (ptrdiff_t index = 0; index < count * to_stride; index += to_step)
        ((volatile int32_t *)to)[index] = 1;
}

static inline void pause_briefly(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static inline void spin_until(const _Atomic long *counter, long value)
{
    while (atomic_load_explicit(counter, memory_order_acquire) < value)
        pause_briefly();
}

/* A flag goes from PE 0 to PE 1, and one comes back. */
static inline void bare_trip(void)
{
    long trip = ++bare.trips;
    if (bare.me == 1)
        spin_until(&bare.board->flags[1].value, trip);
    atomic_store_explicit(&bare.board->flags[!bare.me].value, trip, memory_order_release);
    if (bare.me == 0)
        spin_until(&bare.board->flags[0].value, trip);
}

/* Looking with a write takes the line for the next arrival too, so it travels once a barrier. */
static inline void bare_barrier_of_pair(void)
{
    _Atomic long *arrivals = &bare.board->arrivals[0].value;
    long goal = 2 * ++bare.barriers;
    for (long seen = ++*arrivals; seen < goal;) {
        pause_briefly();
        seen = atomic_fetch_add(arrivals, 0);
    }
}

/* Each PE runs just once. */
static inline void bare_barrier(void)
{
    if (bare.pes == 2) {
        bare_barrier_of_pair();
        return;
    }
    int side = bare.me % LIMIT_CORES;
    long goal = ++bare.barriers * (bare.pes / LIMIT_CORES);
    bare.board->arrivals[side].value++;
    while (bare.board->arrivals[side].value < goal)
        sched_yield();
    spin_until(&bare.board->arrivals[!side].value, goal);
}

/* A barrier that also brings each of a pair the other's word. */
static inline void bare_exchange(void)
{
    if (bare.pes > 2) {
        bare_barrier();
        return;
    }
    long trip = ++bare.trips;
    atomic_store_explicit(&bare.board->flags[!bare.me].value, trip, memory_order_release);
    spin_until(&bare.board->flags[bare.me].value, trip);
}

/* Each PE reads its share of every source and writes that of every result. It may not start before
 * all have come, nor leave before all are done. */
static inline void bare_collective(void *to, const void *from, size_t bytes)
{
    bare_barrier();
    bare_copy(to, from, bytes);
    bare_barrier();
}

/* OpenSHMEM's locks are first come, first served. */
static inline void bare_lock_pass(void)
{
    long ticket = bare.board->next_ticket.value++;
    if (bare.pes > LIMIT_CORES)
        while (bare.board->served_ticket.value < ticket)
            sched_yield();
    spin_until(&bare.board->served_ticket.value, ticket);
    atomic_store_explicit(&bare.board->served_ticket.value, ticket + 1, memory_order_release);
}
