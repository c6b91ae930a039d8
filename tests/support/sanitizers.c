#include "tests/support/sanitizers.h"

#include "core/compiler.h"
#include "process/start.h"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/lsan_interface.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Each is NULL unless a sanitizer that has it is linked in. */
#pragma weak __sanitizer_set_report_fd
#pragma weak __lsan_ignore_object
int __sanitizer_get_ownership(const volatile void *block) __attribute__((weak));
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *))
    __attribute__((weak));

EXPORT const char *__asan_default_options(void);
EXPORT const char *__tsan_default_options(void);

const char *__asan_default_options(void)
{
    return ASAN_DEFAULT_OPTIONS;
}

/* It makes the same guess at the bounds of thread-local data, and dies of a wrong one. */
const char *__tsan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}

/* Inverted, or the leak checker would take them for pointers. */
static uintptr_t recent_blocks[1 << 18];
static _Atomic size_t recent_count;

static void note_allocation(const volatile void *block, size_t size)
{
    (void)size;
    size_t index = recent_count++;
    if (index < COUNT_OF(recent_blocks))
        recent_blocks[index] = ~(uintptr_t)block;
}

static void note_release(const volatile void *block)
{
    (void)block;
}

void sanitizers_report_to(int descriptor)
{
    if (__sanitizer_set_report_fd)
        __sanitizer_set_report_fd((void *)(intptr_t)descriptor);
}

void leaks_mark(void)
{
    static bool is_hooked;
    if (__lsan_ignore_object && !is_hooked)
        is_hooked = __sanitizer_install_malloc_and_free_hooks(note_allocation, note_release);
    recent_count = 0;
}

void leaks_excuse(void)
{
    for (size_t index = 0; index < recent_count && index < COUNT_OF(recent_blocks); index++) {
        const void *block = (const void *)~recent_blocks[index];
        if (__sanitizer_get_ownership(block))
            __lsan_ignore_object(block);
    }
}
