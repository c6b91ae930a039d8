/* Relocates the copies. Nothing is looked up twice: the real loader has relocated the original, so
 * each relocated word is noted once, as a fixup, and a copy gets the same word, moved to its own PE
 * if it points into a copied object.
 *
 * In a job of several executables the loader's choice may be another executable's. There each has
 * fixups of its own for an object, and every name is looked up again in its scope. */
#pragma once

#include "process/image/executables.h"

struct binding {
    void *address;
    bool is_shared; /* or else it is in an original, and each PE takes its own copy's */
};

struct binder {
    /* What a PE gets for a name, given the definition that the loader has chosen. The asker is NULL
     * for dlsym. */
    struct binding (*bind)(const struct executable *executable, const struct elf_object *asker,
                           const char *name, void *definition);
    /* What takes the place of a pointer in libc's own data, or NULL. */
    void *(*replace_pointer)(const void *original);
};

/* Set before the first object is noted. */
extern const struct binder *fixups_binder;

/* Once every object that it may point into has its copies reserved. Calls that the loader has left
 * unbound are looked up in the two scopes of dlsym's, in that order. RTLD_DEFAULT stands for
 * the executable's. */
void fixups_note(const struct elf_object *object, const struct executable *executable,
                 void *first_scope, void *second_scope);
void fixups_free(const struct elf_object *object);

/* On a thread of the PE, before any of that copy's code runs, and after those that it needs. */
void fixups_apply(const struct elf_object *object, int pe);

/* On each of the PE's threads: points the initial values of thread-local pointers into its copies.
 */
void fixups_apply_thread_locals(int pe);

/* The rest is about the calling PE's executable. */

/* A symbol that the object has from a library that it does not name, or that nothing defined. Which
 * library that is depends on what the PE has opened. */
struct loose_symbol {
    size_t place, addend;
    const char *name;
    const struct elf_object *definer; /* for the PE that came first; or NULL */
    bool is_call;
    bool is_optional; /* it is weak, or the object has a definition of its own */
};
const struct loose_symbol *fixups_loose_symbols(const struct elf_object *object, size_t *count);

/* Whether glibc would keep the object to the end, whatever dlclose says. */
bool fixups_show_resident(const struct elf_object *object);

/* The calling PE has opened it, maybe again, so each of its threads is to start its variables. */
void fixups_begin_thread_locals(const struct elf_object *object, bool is_again);
