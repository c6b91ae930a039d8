/* An executable's code has its thread-local variables at a fixed distance from the thread pointer.
 * A thread runs one executable, so a guest's take the place of the host's there. That is why the
 * host is the process whose executable has the most. */
#pragma once

#include "process/image/objects.h"

#include <stdint.h>

/* How far from the thread pointer an executable's reach. */
size_t thread_locals_extent(const struct elf_object *executable);

/* Sets a guest's thread_local_offset, or returns false if its variables do not fit. */
bool thread_locals_place(struct elf_object *guest);

/* On each of a guest's threads, before its code runs. */
void thread_locals_begin(const struct elf_object *guest);

/* The calling thread's. */
void *thread_local_address(const struct elf_object *object, size_t offset);
/* Whether the loader has put the object's at the same offset from every thread's pointer. */
bool thread_locals_are_static(const struct elf_object *object);
/* Gives those in a thread's block their initial values. */
void thread_locals_renew(const struct elf_object *object, char *block);

struct tls_index {
    size_t module, offset;
};
void *__tls_get_addr(struct tls_index *index);
