/* A PE's CPython interpreter, found by its exported names, so that no libpython is linked.
 *
 * The API for frames needs the GIL, which callers have mostly released, and which a thread that the
 * scheduler has parked may hold. So a thread reads its own frames without it: they stand still
 * while it is in C, and the code objects that they keep alive do not change. That takes a few
 * offsets for each version. With an unknown version there are no frames, and findings name C lines.
 */
#pragma once

#include "core/job/job.h"

#include <stdint.h>

struct cpython;

/* NULL unless the PE has loaded one. It asks the loader until it has found one. */
struct cpython *cpython_of(struct pe *pe);

/* From the end of its initialization until it has run its `atexit` handlers. */
bool cpython_is_running(const struct cpython *python);

/* An address in the interpreter's own code. */
const void *cpython_address(const struct cpython *python);

/* From now on, counts the code objects that are freed, since others may get their addresses. */
const _Atomic uint32_t *cpython_count_freed_code(struct cpython *python);

/* Has that function called on the interpreter's thread when an exception reaches the top level. */
void cpython_on_uncaught_exception(struct cpython *python, void (*handler)(void));

/* The rest read the calling thread's frames, and neither lock nor allocate. */

struct python_frame {
    const char *address;
    const char *code;
    uintptr_t instruction; /* with the code, it decides the line */
};

/* Each returns false if there is no such frame. */
bool cpython_innermost_frame(const struct cpython *python, struct python_frame *frame);
bool cpython_move_to_caller(const struct cpython *python, struct python_frame *frame);

/* 0 or less in the interpreter's own glue. */
int cpython_line(const struct cpython *python, const struct python_frame *frame);

/* Each stores UTF-8 and a null, and returns their size, or 0 if they do not fit. */
size_t cpython_path(const struct cpython *python, const struct python_frame *frame, char *text,
                    size_t room);
size_t cpython_function(const struct cpython *python, const struct python_frame *frame, char *text,
                        size_t room);
