/* How a public routine is defined. Its body is one call to an untyped operation, with THIS_CALL.
 *
 * shmem_x is weak, so a profiler may replace it, and pshmem_x is its alias. With LIST_ENTRY_POINTS,
 * the preprocessor marks each prototype instead, for tools/headers/generate to collect. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"

#include <shmem.h>

#ifdef LIST_ENTRY_POINTS
/* clang-format off */
#define ENTRY(result, name, ...) @ result name(__VA_ARGS__) @
#define OLD_ENTRY(result, name, ...) @ OLD result name(__VA_ARGS__) @
/* clang-format on */
#undef shmem_signal_add
#undef shmem_signal_set
#undef shmem_swap
#undef shmem_sync
#undef shmem_wait_until
#else
#define ENTRY(result, name, ...)                                          \
    extern EXPORT __typeof__(name) p##name __attribute__((alias(#name))); \
    __attribute__((weak)) result(name)(__VA_ARGS__)
/* One that the standard has deprecated. */
#define OLD_ENTRY ENTRY
#endif

#define UNPARENTHESIZED(...) __VA_ARGS__

/* Defines shmem_ctx_name and shmem_name, whose statement finds the context in `ctx`. */
#define WITH_CONTEXT(result, name, parameters, ...)                              \
    ENTRY(result, shmem_ctx_##name, shmem_ctx_t ctx, UNPARENTHESIZED parameters) \
    {                                                                            \
        __VA_ARGS__;                                                             \
    }                                                                            \
    ENTRY(result, shmem_##name, UNPARENTHESIZED parameters)                      \
    {                                                                            \
        shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;                                     \
        __VA_ARGS__;                                                             \
    }
