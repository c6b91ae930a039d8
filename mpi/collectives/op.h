/* Reduction operations, predefined and the program's own. */
#pragma once

#include "core/kernels/combine.h"
#include "mpi/datatypes/datatype.h"

/* The program's own function has one of these types. */
enum user_function_form {
    TAKES_INT = 0,
    TAKES_COUNT = 1,
    TAKES_NUMBERED_HANDLE = 2, /* with either of those: it is written in Fortran */
};

union user_function {
    MPI_User_function *with_int;
    MPI_User_function_c *with_count;
};

/* An operation on one datatype. It does not refer to the MPI_Op, which may therefore be freed while
 * a reduction is pending. */
struct reducer {
    enum combiner combiner; /* COMBINE_NONE for the program's own */
    enum user_function_form form;
    combine_kernel *kernel;       /* of a predefined operation */
    union user_function function; /* only for the threads of the PE that made the reducer */
    MPI_Datatype datatype;
};

void op_set_fortran(struct mpi_pe *pe, MPI_Op handle);

struct reducer reducer_of(struct entry *entry, MPI_Op handle, const struct datatype *type);

/* right[i] = left[i] op right[i], for at most INT_MAX elements */
void reducer_apply(const struct reducer *reducer, const void *left, void *right, size_t count);
