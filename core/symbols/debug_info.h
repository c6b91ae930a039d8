/* What debug information says of an instruction and of a variable. */
#pragma once

#include "core/symbols/c_type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    bool is_in_script;                 /* a line of Python; with no path, the interpreter's exit */
    struct location *inlined_into;
};

/* Added to the offset of a thread-local variable, which is from the start of its file's block. */
#define THREAD_LOCAL_OFFSET ((size_t)1 << 62)

struct variable {
    const char *name;
    size_t offset, size; /* the offset is from where its file is loaded: a PE's image */
    size_t element_size; /* of an array's innermost elements, else the size; 0 if unknown */
    const char *file;    /* the last part of its declaration's path, or NULL */
    int line;
    bool is_fortran;
    bool is_dummy;                       /* only symbols_declaration tells this */
    const void *type;                    /* the reader's own */
    const struct c_type *_Atomic c_type; /* once symbols_type_of has been asked */
};

enum { FRAME_TOP = 32 };

/* A function's activation on the calling thread's stack. */
struct stack_frame {
    const void *return_address; /* into the function */
    uintptr_t bottom;
    /* The registers by their numbers in DWARF, and then the caller's stack pointer. */
    uintptr_t bases[FRAME_TOP + 1];
};

/* A word in a frame. */
struct frame_slot {
    int base;
    size_t offset;
};

enum { MOST_VARYING_DIMENSIONS = 3 };

/* A variable-length array's place holds its address, and other words of the frame its lengths. */
struct varying_array {
    size_t unit; /* its size if each of those lengths were 1; 0 for any other variable */
    size_t dimensions;
    struct frame_slot last_indices[MOST_VARYING_DIMENSIONS];
};

/* A variable that is in scope at a call. Its offset is from one of the frame's bases. */
struct local {
    struct variable variable;
    const char *function;
    int base;
    bool is_in_register; /* then the base is its value */
    bool is_only_value;  /* the place has its value, but may belong to something else */
    bool may_share_slot; /* while it is not in use */
    bool is_named;       /* by the call's statement */
    struct varying_array varying;
};

static inline uintptr_t local_address(const struct local *local, const struct stack_frame *frame)
{
    return frame->bases[local->base] + local->variable.offset;
}
