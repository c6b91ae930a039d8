/* Relocates the copies. Nothing is looked up twice: the real loader has relocated the original, so
 * each relocated word is noted once, as a fixup, and a copy gets the same word, moved to its own PE
 * if it points into a copied object. */
#pragma once

#include "process/image/objects.h"

/* Once every object that it may point into has its copies reserved. Calls that the loader has left
 * unbound are looked up in the two scopes of dlsym's, in that order. */
void fixups_note(const struct object *object, void *first_scope, void *second_scope);
void fixups_free(const struct object *object);

/* On a thread of the PE, before any of that copy's code runs, and after those that it needs. */
void fixups_apply(const struct object *object, int pe);

/* On each of the PE's threads: points the initial values of thread-local pointers into its copies.
 */
void fixups_apply_thread_locals(int pe);

/* A symbol that the object has from a library that it does not name, or that nothing defined. Which
 * library that is depends on what the PE has opened. */
struct loose_symbol {
    size_t place, addend;
    const char *name;
    const struct object *definer; /* for the PE that came first; or NULL */
};
const struct loose_symbol *fixups_loose_symbols(const struct object *object, size_t *count);

/* Whether glibc would keep the object to the end, whatever dlclose says. */
bool fixups_show_resident(const struct object *object);
