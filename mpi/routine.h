/* How an MPI routine is defined. It is written once, as a body that takes the large-count types.
 * The forms that programs call (MPI_Send, MPI_Send_c, their PMPI_ names and Fortran's) are
 * generated from mpi/routines, and each hands the body `this_call`: its own name and its caller. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

/* The program's array of counts or displacements, which holds ints unless the form is a large one.
 * It is not copied, so it costs nothing where it is not significant. */
struct numbers {
    const void *values;
    bool are_wide;
};

static inline struct numbers int_numbers(const int *values)
{
    return (struct numbers){values, false};
}

static inline struct numbers wide_numbers(const MPI_Count *values)
{
    return (struct numbers){values, true};
}

static inline MPI_Count number_at(struct numbers numbers, MPI_Count index)
{
    return numbers.are_wide ? ((const MPI_Count *)numbers.values)[index]
                            : ((const int *)numbers.values)[index];
}

static inline int int_or_undefined(MPI_Count value)
{
    return value > INT_MAX ? MPI_UNDEFINED : (int)value;
}

/* The length of the routine's name, less the _c of a large-count form. */
static inline size_t plain_name_length(struct call call)
{
    size_t length = strlen(call.routine);
    return strcmp(call.routine + length - 2, "_c") == 0 ? length - 2 : length;
}

static inline bool is_large_form(struct call call)
{
    return call.routine[plain_name_length(call)];
}

/* Whether two calls are of one routine, in whichever forms. */
static inline bool is_same_routine(struct call one, struct call other)
{
    size_t length = plain_name_length(one);
    return length == plain_name_length(other) && memcmp(one.routine, other.routine, length) == 0;
}

#include "mpi_bodies.h"

/* Opens the definition of a body. The plain C form is defined here too, with the body inlined. */
#define ROUTINE_RETURNING(type, name, ...)              \
    PLAIN_FORM_##name ALWAYS_INLINE type shmemu_##name( \
        __attribute__((unused)) struct call this_call, ##__VA_ARGS__)
#define ROUTINE(name, ...)                             \
    PLAIN_FORM_##name ALWAYS_INLINE int shmemu_##name( \
        __attribute__((unused)) struct call this_call, ##__VA_ARGS__)

/* In a body it would name the body, not the program's call. */
#undef THIS_CALL
