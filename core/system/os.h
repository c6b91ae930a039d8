/* What the core needs of the operating system and the processor. */
#pragma once

#include "core/compiler.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define OS_FOREVER UINT64_MAX

/* Sleeps while *word is expected, at most so long. May return early. Both leave errno alone and
 * are safe in a signal handler. */
void os_sleep_on(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds);
void os_wake_all(_Atomic uint32_t *word);
/* Keeps a wake cheap while so many threads sleep. Best before they start. */
void os_expect_sleepers(int count);

/* A full memory barrier on every running thread of the process. Prepare it before threads exist:
 * later that takes milliseconds. */
void os_prepare_barrier_everywhere(void);
void os_barrier_everywhere(void);

/* What affinity and the cgroup's CPU quota leave to this process. */
int os_usable_cores(void);

/* Cores are numbered below this. */
enum { OS_MAX_CORES = 1024 };

/* Where the calling thread runs, for now. */
int os_current_core(void);
/* Where it may run; returns how many. */
int os_allowed_cores(int cores[OS_MAX_CORES]);
/* Moves it to one of those, and leaves it as free to move as before. */
void os_move_to_core(int core);

/* Monotonic. */
uint64_t os_nanoseconds(void);
/* Of all threads together. */
uint64_t os_process_cpu_nanoseconds(void);

/* Inaccessible address space that costs no memory, or NULL. The alignment is a power of two. */
char *os_reserve(size_t size, size_t alignment);
bool os_make_usable(char *start, size_t size);
/* How much may be made usable in all (`ulimit -d`). */
size_t os_writable_limit(void);
/* Zeroes usable memory, giving whole pages back rather than touching them. */
void os_zero(char *start, size_t size);
void os_avoid_huge_pages(char *start, size_t size);
void os_release(char *start, size_t size);
/* Whatever its protection. Safe in a signal handler. */
bool os_is_mapped(const void *address);

/* A counter that runs at a steady, unknown rate, and costs a third of os_nanoseconds to read. */
static inline uint64_t os_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return os_nanoseconds();
#endif
}

/* After a switch of threads every return is mispredicted, so this one does without libc's. */
static ALWAYS_INLINE void os_yield(void)
{
#if defined(__x86_64__)
    long number = SYS_sched_yield;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
#else
    sched_yield();
#endif
}

/* The compiler's own would only read, unless it were told of a later x86 than the first. */
static ALWAYS_INLINE void os_prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

static inline void os_spin_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}
