/* From addresses to the names that the user wrote: lines, functions and variables.
 *
 * An address may be in any PE's copy of the program or of a library; the answers come from the
 * original file, and last as long as the process. The first question loads the reader of debug
 * information, which takes some milliseconds. All functions are safe on any thread. */
#pragma once

#include "core/symbols/debug_info.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The call that returns to this address. Never NULL. Inline functions of the system's headers and
 * of ours are passed over, in favor of the line that uses them. */
const struct location *symbols_locate(const void *return_address);

/* For a call that is under way on this thread, and that a library makes for the user, as a C++
 * algorithm does: the return address into the user's code further out. Otherwise the one given. */
const void *symbols_users_caller(const void *return_address);

/* Whether the name is in the statement of any call that is under way on this thread. Also true if
 * none of their sources can be read. */
bool symbols_callers_may_name(const char *name);
/* The same for one call. */
bool symbols_call_may_name(const void *return_address, const char *name);

/* "halo.c:41", or "exchange+0x2f" without debug information. */
void symbols_print_line(FILE *out, const void *return_address);

/* "halo.c:41 in exchange()", or "halo+0x11cf in exchange()+0x2f". A library's line is not
 * given: "std::fill() in halo". */
void location_print(FILE *out, const struct location *location);

/* The line's text as valid UTF-8, without indentation, or NULL if its file is gone. Free it. */
char *location_source_text(const struct location *location);

/* An executable's global or static variable that holds this offset of an image, or NULL. After the
 * first call it is a binary search that takes no lock. */
const struct variable *symbols_variable_at(int executable, size_t image_offset);
/* Makes that first call for each executable. */
void symbols_read_variables(void);

/* The same by address, in the program or any library, and among the calling thread's thread-local
 * variables. Sets *byte to the address's place in it. */
const struct variable *symbols_variable_of(const void *address, size_t *byte);

struct module_place {
    const char *library; /* the last part of its path; NULL for the program */
    bool is_writable, is_thread_local;
};

/* False unless the address was loaded from a file, or is thread-local on the calling thread. */
bool symbols_module_of(const void *address, struct module_place *place);

/* The local variable that holds an address on the calling thread's stack. Its offset is its own
 * address. */
bool symbols_local_of(const void *address, struct variable *variable, size_t *byte,
                      const char **function);

/* Each finds a frame of the calling thread, which takes some microseconds. */
bool symbols_frame_holding(const void *address, struct stack_frame *frame);
bool symbols_frame_of_call(const void *return_address, struct stack_frame *frame);

/* The frame's variables whose places are known. */
const struct local *symbols_locals_of(const struct stack_frame *frame, size_t *count);

/* Where a variable lies in the frame. The size is 0 if it is not known. */
size_t local_extent(const struct local *local, const struct stack_frame *frame, uintptr_t *start);

/* The compiler and flags of a call's source, or NULL. */
const char *symbols_producer(const void *return_address);
/* file_may_have_kind_flag (fortran_flags.h), of the caller's file or any executable of the job. */
bool symbols_may_have_kind_flag(const void *return_address);

/* What a name such as "cells%mass" stands for at a call in Fortran. It gets its size if that is
 * fixed, and the size and type of one element. */
bool symbols_declaration(const void *return_address, const char *designator,
                         struct variable *variable);

/* NULL without debug information. */
const struct c_type *symbols_type_of(const struct variable *variable);

/* "flags[3]", "grid[2][5].mass", or "flags, byte 12" without debug information. */
void variable_print_element(FILE *out, const struct variable *variable, size_t byte);

/* Names a symmetric address of any PE: "flags[3]", "the block from ring.c:12, byte 40". */
void symbols_print_object(FILE *out, const void *address);
