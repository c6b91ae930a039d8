/* What debug information says of an instruction and of a variable. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* One instruction. All copies of it share one location, so the pointer can serve as a key. */
struct location {
    const char *path; /* of the source; NULL without debug information */
    const char *file; /* its last part; also NULL for a line that is not the user's */
    int line;
    const char *function; /* demangled, without parameters; NULL in a stripped file */
    size_t function_offset;
    const char *module; /* the last part of the executable's or library's path */
    size_t module_offset;
    bool is_in_program, is_in_runtime; /* the executable; shmemu itself */
    bool is_users;                     /* as far as that can be told; see authorship.h */
    struct location *inlined_into;
};

struct variable {
    const char *name;
    size_t offset, size; /* the offset is from where its file is loaded: a PE's image */
    size_t element_size; /* of an array's innermost elements, else the size; 0 if unknown */
    const char *file;    /* the last part of its declaration's path, or NULL */
    int line;
    const void *type; /* the reader's own */
};
