/* AddressSanitizer, if the program was built with it. It sees the library's copies only where they
 * call memmove, so it is shown the others. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>

EXPORT void __asan_loadN(const void *start, size_t size) __attribute__((weak));
EXPORT void __asan_storeN(const void *start, size_t size) __attribute__((weak));

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define LIBRARY_IS_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define LIBRARY_IS_SANITIZED
#endif

/* A library that is itself built with it needs no help. */
static inline bool address_sanitizer_is_loaded(void)
{
#if defined(LIBRARY_IS_SANITIZED)
    return false;
#else
    return __asan_loadN != NULL;
#endif
}

/* It reports a bad access as it does the program's own. */
static inline void address_sanitizer_check(const void *start, size_t size, bool writes)
{
    (writes ? __asan_storeN : __asan_loadN)(start, size);
}
