/* Looks a name up in one object's table of symbols, by the loader's rules. dlsym cannot serve a job
 * of several executables: it has one global scope, and one instance of each unique symbol of C++.
 */
#pragma once

#include "process/image/objects.h"

/* The object's definition, or NULL. Without a version it is the default one. */
const ElfW(Sym) *
    symbol_table_find(const struct elf_object *object, const char *name, const char *version);

/* The version that a symbol asks of a library; and that or the one that it defines. NULL if none.
 */
const char *symbol_needed_version(const struct elf_object *object, size_t number);
const char *symbol_version(const struct elf_object *object, size_t number);

/* For an indirect function, what its resolver picks; for a thread-local variable, the calling
 * thread's. */
void *symbol_address(const struct elf_object *object, const ElfW(Sym) * symbol);
