/* The few functions of libc that a PE does not take from its own copy: those that ask the kernel or
 * the loader about "this process", and the allocator.
 *
 * They are replaced where the program refers to them, in its relocations, and not by exporting the
 * same names. So a program's own definition wins, and within the runtime every name is that of the
 * original libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void any_function(void);

struct replacement {
    const char *name;
    any_function *function;
};

/* clang-format off */
#define REPLACE(name, function) {#name, (any_function *)(function)}
/* clang-format on */

/* Each ends with an empty entry. */
extern const struct replacement child_replacements[], cpu_time_replacements[], exit_replacements[],
    key_replacements[], library_replacements[], limit_replacements[], lookup_replacements[],
    path_replacements[], routing_replacements[], sanitizer_replacements[],
    shared_process_replacements[], stream_replacements[], thread_replacements[],
    timer_replacements[];

struct binding {
    void *address;
    bool is_shared; /* or else it is in an original, and each PE takes its own copy's */
};

/* What a PE gets for a name, given the definition that the loader has chosen. */
struct binding replacements_bind(const char *name, void *definition);

/* What takes the place of a pointer in libc's own data, or NULL. */
void *replacements_method(const void *original);

bool begins_with_any(const char *name, const char *const *beginnings, size_t count);
