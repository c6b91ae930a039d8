/* The reader of debug information: what the plugin built from explain/ gives to symbols.c. Its
 * functions must not run at the same time, and what they return is never freed. */
#pragma once

#include "core/symbols/debug_info.h"

#include <stdint.h>
#include <stdio.h>

/* A function's activation on the calling thread's stack. */
struct stack_frame {
    const void *return_address; /* into the function */
    uintptr_t bottom, top;      /* the stack pointer in it, and in its caller */
    uintptr_t frame_pointer;
};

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
    /* The calling thread's frame that holds the address. */
    bool (*frame_of)(const void *address, struct stack_frame *frame);
    /* The frame's variable that holds it; the variable's offset is its address. */
    bool (*local_of)(struct debug_file *file, size_t code_offset, const struct stack_frame *frame,
                     uintptr_t address, struct variable *variable, const char **function);
};

/* Call it once. Having said why, returns NULL if the plugin is missing. */
const struct debug_reader *debug_reader_load(void);
