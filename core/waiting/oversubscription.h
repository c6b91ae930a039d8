/* An oversubscribed job has more threads than usable cores. Its threads wait by yielding, and a
 * collective then takes as long as the fullest core needs to run each of its PEs once. */
#pragma once

#include "core/job/job.h"
#include "core/system/os.h"

static ALWAYS_INLINE bool is_oversubscribed(void)
{
    return atomic_load_explicit(&job.is_oversubscribed, memory_order_relaxed);
}

/* Before a job's first PE runs. */
void oversubscription_reset(void);

/* For yield_if_cheap, in os_ticks. */
extern INTERNAL struct yield_limits {
    _Atomic uint64_t backoff_until; /* no thread yields before this time */
    _Atomic uint64_t surely_quick;  /* a yield that takes no longer needs no judging */
} yield_limits;

void judge_yield(uint64_t ticks_taken);

/* Yielding is the fastest way to wait among the job's own threads, but hands another job a whole
 * time slice, where a sleeper would be woken sooner. So this refuses for a while after a yield that
 * was lost in that way. Returns whether it yielded. */
static ALWAYS_INLINE bool yield_if_cheap(void)
{
    uint64_t began = os_ticks();
    if (began < atomic_load_explicit(&yield_limits.backoff_until, memory_order_relaxed))
        return false;
    os_yield();
    uint64_t taken = os_ticks() - began;
    if (UNLIKELY(taken > atomic_load_explicit(&yield_limits.surely_quick, memory_order_relaxed)))
        judge_yield(taken);
    return true;
}

/* The first is for a collective of the whole job. The kernel takes a tenth of a second to even out
 * threads that never sleep, so PEs that keep making those with no sleep in between move off an
 * overfull core themselves. Their affinity masks stay as they were. */
void balance_note_collective(void);
void balance_note_sleep(void);

/* Calls that programs poll (shmem_test, MPI_Iprobe) report each miss, so that an oversubscribed job
 * yields to the thread that could end it. */
void poll_missed(void);

/* What the next two do in an oversubscribed job. */
uint64_t poll_compare(const void *address, uint64_t value);
void poll_compare_address(const void *address);

/* A fetch cannot know that it is a poll; the same value from the same place counts as a miss.
 * Returns the value, so that the caller needs no frame to keep it in. */
static ALWAYS_INLINE uint64_t poll_fetched(const void *address, uint64_t value)
{
    return UNLIKELY(is_oversubscribed()) ? poll_compare(address, value) : value;
}

/* The same for a get into a buffer. Only its place counts, since its bytes may be padding that
 * valgrind forbids a look at. */
static ALWAYS_INLINE void poll_copied(const void *address, size_t size)
{
    enum { LARGEST_FLAG = 16 };
    if (UNLIKELY(is_oversubscribed()) && size <= LARGEST_FLAG)
        poll_compare_address(address);
}
