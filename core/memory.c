#include "core/memory.h"

#include "core/out_of_memory.h"
#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic(void (*)(const char *)) failure_handler;

void memory_on_failure(void (*handler)(const char *reason))
{
    failure_handler = handler;
}

COLD void out_of_memory(void)
{
    static const char reason[] =
        "out of memory; use fewer PEs, or raise the limit that `ulimit -v` shows";
    if (failure_handler)
        failure_handler(reason);
    fprintf(stderr, "shmemu: %s\n", reason);
    _exit(STATUS_REFUSED);
}

static void *or_refuse(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_refuse(calloc(count ? count : 1, size ? size : 1));
}

void *allocate_aligned(size_t count, size_t size)
{
    size_t bytes = round_up(count * size, CACHE_LINE);
    return memset(or_refuse(aligned_alloc(CACHE_LINE, bytes)), 0, bytes);
}

void *reallocate(void *old, size_t count, size_t size)
{
    return or_refuse(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_refuse(length < 0 ? NULL : text);
}
