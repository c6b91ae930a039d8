/* Flags such as -fdefault-real-8 change a program's types and not MPI's, on a cluster too. Neither
 * mpif.h nor a buffer's interface lets the compiler see that. So in code with such a flag, each
 * call's statement is read once, and its arguments are looked up in the debug information. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Set at the first call from Fortran, unless that caller or the program has such a flag. */
extern INTERNAL _Atomic bool kinds_are_usual;

static ALWAYS_INLINE bool kinds_may_differ(void)
{
    return UNLIKELY(!atomic_load_explicit(&kinds_are_usual, memory_order_relaxed));
}

/* `parameters` has the names of all the routine's, with a blank between. One that is a default
 * integer or logical begins with '=' if the routine writes it, and with '*' if it reads an array.
 * A single value that is only read may be wider, since its low half comes first. */
COLD void judge_integer_kinds(struct call call, const char *parameters);

struct typed_buffer {
    int position, datatype_position; /* among the parameters */
    MPI_Count count;
    MPI_Datatype datatype;
    bool is_written, is_reduced;
};

COLD void judge_buffer_kind(struct call call, const char *parameters, struct typed_buffer buffer);

/* For a routine that returns a double precision value. */
COLD void judge_result_kind(struct call call);
