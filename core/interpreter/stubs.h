/* The machine code that gives a call from a script a return address of its own.
 *
 * The interpreter's modules are bound to entry stubs in place of the routines. An entry stub asks
 * stubs_route where the call comes from, and has that site's stub make it. So the routine, and
 * every unwinder, sees an ordinary return address that stands for one line of the script. All stubs
 * are assembled into the library, and take no memory until they run. */
#pragma once

#include "core/compiler.h"

#include <stddef.h>
#include <stdint.h>

/* Macros, for the assembler. */
#define ENTRY_STUBS 8192
#define SITE_STUBS 32768
#define ENTRY_STUB_SIZE 16
#define SITE_STUB_SIZE 8

extern INTERNAL const char entry_stubs[], site_stubs[];

struct route {
    const void *function;
    const void *site_stub; /* NULL to leave the call its own return address */
};

/* Defined by calls.c. The caller is the return address that the call came with. */
INTERNAL struct route stubs_route(unsigned entry, const void *caller);

static inline void *entry_stub(size_t index)
{
    return (void *)(entry_stubs + index * ENTRY_STUB_SIZE);
}

static inline const void *site_stub(size_t index)
{
    return site_stubs + index * SITE_STUB_SIZE;
}

/* The call is a site stub's first instruction. */
static inline const void *site_return_address(size_t index)
{
#if defined(__x86_64__)
    enum { CALL_SIZE = 3 };
#elif defined(__aarch64__)
    enum { CALL_SIZE = 4 };
#endif
    return site_stubs + index * SITE_STUB_SIZE + CALL_SIZE;
}

/* SITE_STUBS or more for any other address. */
static inline size_t site_stub_at(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)site_stubs) / SITE_STUB_SIZE;
}
