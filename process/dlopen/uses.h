/* Which libraries each PE has open, and what holds them open. All is about the calling PE. */
#pragma once

#include "process/image/executables.h"

/* One PE's side of a library that dlopen has loaded. */
struct library_use {
    const struct elf_object *object;
    void *handle; /* of the dlopen that brought it in; it finds what the library itself may use */
    int count;    /* of the open handles that need it */
    bool is_global, is_pinned;
    struct library_use *prev, *next;
};

void uses_prepare(void);

/* Over the PE's list. It nests, and is held while constructors run, as the loader's is. */
void uses_lock(void);
void uses_unlock(void);

/* The head of that list, which is in the order of the constructors. */
struct library_use **own_uses(void);
struct library_use *own_use(const struct elf_object *object);

/* The PE began with it; or has it from dlopen. The second may be asked of NULL. */
bool is_linked(const struct elf_object *object);
bool is_open(const struct elf_object *object);
/* The one with that SONAME, or NULL. */
const struct elf_object *open_by_name(const char *soname);

/* The object and all that it needs, bar what the PE began with; a library before its users. The
 * caller frees the items. */
struct object_list list_needed(struct elf_object *object);

/* It stays open to the PE's end, with all that it needs. */
void uses_pin(struct elf_object *object);
