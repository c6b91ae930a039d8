/* The C library's functions on memory and strings, whose own loads and stores have no hooks. Each
 * reports only the bytes that its result depends on. */
#include "check/race/hooks/hook.h"

#define THIS_USE(routine) ((struct string_call){routine, CALLER})

struct string_call {
    const char *routine;
    const void *caller;
};

static void reads(struct string_call use, const void *address, size_t size)
{
    shmemu_check_range(address, size, false, use.routine, use.caller);
}

static void writes(struct string_call use, const void *address, size_t size)
{
    shmemu_check_range(address, size, true, use.routine, use.caller);
}

static void *copies(struct string_call use, void *to, const void *from, size_t size)
{
    reads(use, from, size);
    writes(use, to, size);
    return to;
}

WRAPPER(void *, memcpy, void *to, const void *from, size_t size)
{
    return REAL(memcpy)(copies(THIS_USE("memcpy"), to, from, size), from, size);
}

WRAPPER(void *, memmove, void *to, const void *from, size_t size)
{
    return REAL(memmove)(copies(THIS_USE("memmove"), to, from, size), from, size);
}

WRAPPER(void *, memset, void *to, int byte, size_t size)
{
    writes(THIS_USE("memset"), to, size);
    return REAL(memset)(to, byte, size);
}

/* From version 15 on, clang calls these in place of the three above. */
void *__tsan_memcpy(void *, const void *, size_t) __attribute__((alias("__wrap_memcpy")));
void *__tsan_memmove(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));
void *__tsan_memset(void *, int, size_t) __attribute__((alias("__wrap_memset")));

WRAPPER(void, bzero, void *to, size_t size)
{
    writes(THIS_USE("bzero"), to, size);
    REAL(bzero)(to, size);
}

WRAPPER(int, memcmp, const void *one, const void *other, size_t size)
{
    reads(THIS_USE("memcmp"), one, size);
    reads(THIS_USE("memcmp"), other, size);
    return REAL(memcmp)(one, other, size);
}

WRAPPER(void *, memchr, const void *start, int byte, size_t size)
{
    char *found = REAL(memchr)(start, byte, size);
    reads(THIS_USE("memchr"), start, found ? (size_t)(found + 1 - (const char *)start) : size);
    return found;
}

WRAPPER(size_t, strlen, const char *text)
{
    size_t length = REAL(strlen)(text);
    reads(THIS_USE("strlen"), text, length + 1);
    return length;
}

WRAPPER(size_t, strnlen, const char *text, size_t most)
{
    size_t length = REAL(strnlen)(text, most);
    reads(THIS_USE("strnlen"), text, length + (length < most));
    return length;
}

WRAPPER(char *, strchr, const char *text, int byte)
{
    char *found = REAL(strchr)(text, byte);
    reads(THIS_USE("strchr"), text, 1 + (found ? (size_t)(found - text) : REAL(strlen)(text)));
    return found;
}

WRAPPER(char *, strcpy, char *to, const char *from)
{
    return REAL(strcpy)(copies(THIS_USE("strcpy"), to, from, REAL(strlen)(from) + 1), from);
}

WRAPPER(char *, strncpy, char *to, const char *from, size_t size)
{
    size_t length = REAL(strnlen)(from, size);
    reads(THIS_USE("strncpy"), from, length + (length < size));
    writes(THIS_USE("strncpy"), to, size);
    return REAL(strncpy)(to, from, size);
}

static void appends(struct string_call use, char *to, const char *from, size_t most)
{
    size_t old_length = REAL(strlen)(to), length = REAL(strnlen)(from, most);
    reads(use, to, old_length);
    reads(use, from, length + (length < most));
    writes(use, to + old_length, length + 1);
}

WRAPPER(char *, strcat, char *to, const char *from)
{
    appends(THIS_USE("strcat"), to, from, REAL(strlen)(from) + 1);
    return REAL(strcat)(to, from);
}

WRAPPER(char *, strncat, char *to, const char *from, size_t most)
{
    appends(THIS_USE("strncat"), to, from, most);
    return REAL(strncat)(to, from, most);
}

static void compares(struct string_call use, const char *one, const char *other, size_t most)
{
    size_t same = 0;
    while (same < most && one[same] && one[same] == other[same])
        same++;
    reads(use, one, same + (same < most));
    reads(use, other, same + (same < most));
}

WRAPPER(int, strcmp, const char *one, const char *other)
{
    compares(THIS_USE("strcmp"), one, other, (size_t)-1);
    return REAL(strcmp)(one, other);
}

WRAPPER(int, strncmp, const char *one, const char *other, size_t most)
{
    compares(THIS_USE("strncmp"), one, other, most);
    return REAL(strncmp)(one, other, most);
}
