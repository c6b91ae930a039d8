/* The reader of debug information: what the plugin built from explain/ gives to symbols.c. Its
 * functions must not run at the same time, and what they return is never freed. */
#pragma once

#include "core/symbols/debug_info.h"

#include <stdint.h>
#include <stdio.h>

struct debug_reader {
    /* NULL if it is not a readable ELF file. It is mapped, so its descriptor is not used again. */
    struct debug_file *(*open)(const char *path);
    /* Fills in the source and function of the instruction, and the chain of those it is inlined
     * into, which inherit the other fields. */
    void (*locate)(struct debug_file *file, size_t offset, struct location *location);
    /* Sorted by offset. */
    const struct variable *(*variables)(struct debug_file *file, size_t *count);
    /* The subscripts and members that lead to a byte. Returns what is left of its offset. */
    size_t (*print_selectors)(FILE *out, const struct variable *variable, size_t byte);
    /* The calling thread's innermost frame with that return address, or with NULL the one that
     * holds the address. This function alone may run at any time. */
    bool (*frame_of)(const void *address, const void *return_address, struct stack_frame *frame);
    /* Outermost first. */
    struct local *(*locals)(struct debug_file *file, size_t code_offset, size_t *count);
    const struct c_type *(*c_type_of)(const struct variable *variable);
    /* The compiler and flags of the instruction's source, or NULL. */
    const char *(*producer)(struct debug_file *file, size_t code_offset);
    /* See symbols_declaration. */
    bool (*declaration)(struct debug_file *file, size_t code_offset, const char *designator,
                        struct variable *variable);
};

/* Call it once. Having said why, returns NULL if the plugin is missing. */
const struct debug_reader *debug_reader_load(void);
