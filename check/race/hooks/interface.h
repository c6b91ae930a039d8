/* What the hooks in a program built with `oshcc --check` ask of the library. They are linked into
 * users' programs, so these names and their meanings are fixed. All do nothing unless the calling
 * thread belongs to a job run with --check. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>

/* A rebuilt file has been loaded. This one alone counts on any thread, at any time. */
EXPORT void shmemu_check_announce(void);

/* Likewise: no load of 8 bytes or less is part of the copy of a structure. */
EXPORT void shmemu_check_announce_scalar_loads(void);

/* Of 1, 2, 4 or 8 bytes, when it misses its inline cache (inline_cache.h). */
EXPORT void shmemu_check_load(const void *address, size_t size, const void *return_address);
EXPORT void shmemu_check_store(const void *address, size_t size, const void *return_address);
/* One word of a load of 16 bytes. */
EXPORT void shmemu_check_half_load(const void *address, const void *return_address);

/* Comes before the load's own check. It also counts in a job run with --chaos alone. */
EXPORT void shmemu_check_volatile_load(const void *address, const void *return_address);

/* Of any size. The routine is NULL for the program's own code. */
EXPORT void shmemu_check_range(const void *address, size_t size, bool writes, const char *routine,
                               const void *return_address);

/* A C11 atomic is about to be performed, and then has been. The orders are the __ATOMIC_ ones. */
EXPORT void shmemu_check_before_atomic(const void *address, size_t size, bool writes, int order,
                                       const void *return_address);
EXPORT void shmemu_check_after_atomic(const void *address, int order);
EXPORT void shmemu_check_fence(int order);

/* Memory is being freed; memory begins a new life, whatever happened to it before. */
EXPORT void shmemu_check_free(const void *address, size_t size, const void *return_address);
EXPORT void shmemu_check_recycle(const void *address, size_t size);

/* Which of the program's calls a block is from. */
EXPORT void shmemu_check_allocated(const void *block, const void *return_address);

/* Any address serves as a key, and NULL is one for each PE. Acquiring it orders the thread after
 * all releases to it. */
EXPORT void shmemu_check_release(const void *key);
EXPORT void shmemu_check_acquire(const void *key);
EXPORT void shmemu_check_forget(const void *key);

/* The thread goes on as a new agent that is ordered only after the key, and later as the old one
 * again. Its stack below live_stack is private to it, and so counts as new memory both times. */
EXPORT void *shmemu_check_begin_agent(const void *key,
                                      const void *live_stack) __asm__("shmemu_check_begin_strand");
EXPORT void shmemu_check_end_agent(void *old_agent,
                                   const void *live_stack) __asm__("shmemu_check_end_strand");

/* Says whether the hooks follow the threads that this one now creates, and returns what was said
 * before. Any other new thread means that the PE synchronizes in ways that are not seen. */
EXPORT bool shmemu_check_expect_threads(bool are_expected);

/* The PE is about to synchronize in such a way. From now on its threads count as one. */
EXPORT void shmemu_check_merge_threads(void);

/* A pointer for the OpenMP hooks of all modules to share, or NULL if the thread is not checked. */
EXPORT void **shmemu_check_thread_slot(void);
