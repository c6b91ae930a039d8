/* Loads and stores. */
#include "check/race/hooks/hook.h"
#include "check/race/hooks/inline_cache.h"

#define ACCESSES(prefix, size, alignment)                         \
    HOOK(void, prefix##read##size, const void *address)           \
    {                                                             \
        load(address, size, alignment, CALLER);                   \
    }                                                             \
    HOOK(void, prefix##write##size, const void *address)          \
    {                                                             \
        store(address, size, alignment, CALLER);                  \
    }                                                             \
    HOOK(void, prefix##volatile_read##size, const void *address)  \
    {                                                             \
        shmemu_check_volatile_load(address, CALLER);              \
        load(address, size, alignment, CALLER);                   \
    }                                                             \
    HOOK(void, prefix##volatile_write##size, const void *address) \
    {                                                             \
        store(address, size, alignment, CALLER);                  \
    }

static ALWAYS_INLINE void load(const char *address, size_t size, size_t alignment,
                               const void *caller)
{
    if (size > WORD && UNLIKELY(!hit_inline_cache((uintptr_t)address + WORD, alignment, caller)))
        shmemu_check_half_load(address + WORD, caller);
    if (LIKELY(hit_inline_cache((uintptr_t)address, alignment, caller)))
        return;
    if (size > WORD)
        shmemu_check_half_load(address, caller);
    else
        shmemu_check_load(address, size, caller);
}

static ALWAYS_INLINE void store(const char *address, size_t size, size_t alignment,
                                const void *caller)
{
    if (size > WORD && UNLIKELY(!hit_inline_cache((uintptr_t)address + WORD, alignment, caller)))
        shmemu_check_store(address + WORD, WORD, caller);
    if (UNLIKELY(!hit_inline_cache((uintptr_t)address, alignment, caller)))
        shmemu_check_store(address, size < WORD ? size : WORD, caller);
}

ACCESSES(__tsan_, 1, 1)
ACCESSES(__tsan_, 2, 1)
ACCESSES(__tsan_, 4, 1)
ACCESSES(__tsan_, 8, WORD)
ACCESSES(__tsan_, 16, WORD)
ACCESSES(__tsan_unaligned_, 2, 1)
ACCESSES(__tsan_unaligned_, 4, 1)
ACCESSES(__tsan_unaligned_, 8, 1)
ACCESSES(__tsan_unaligned_, 16, 1)

HOOK(void, __tsan_read_range, const void *address, size_t size)
{
    shmemu_check_range(address, size, false, NULL, CALLER);
}

HOOK(void, __tsan_write_range, const void *address, size_t size)
{
    shmemu_check_range(address, size, true, NULL, CALLER);
}

HOOK(void, __tsan_vptr_read, void *const *pointer)
{
    load((const char *)pointer, sizeof *pointer, sizeof *pointer, CALLER);
}

HOOK(void, __tsan_vptr_update, void *const *pointer, const void *table)
{
    if (*pointer != table)
        store((const char *)pointer, sizeof *pointer, sizeof *pointer, CALLER);
}

/* A program describes synchronization of its own making with these two. */
HOOK(void, __tsan_acquire, const void *key)
{
    shmemu_check_acquire(key);
}

HOOK(void, __tsan_release, const void *key)
{
    shmemu_check_release(key);
}

HOOK(void, __tsan_init, void)
{
    shmemu_check_announce();
}

/* Compilers call these too, and there is nothing to learn from them. */
#define IGNORED(name)      \
    HOOK(void, name, void) \
    {                      \
    }

IGNORED(__tsan_func_entry)
IGNORED(__tsan_func_exit)
IGNORED(__tsan_ignore_thread_begin)
IGNORED(__tsan_ignore_thread_end)
