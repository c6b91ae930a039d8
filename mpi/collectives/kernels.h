/* The predefined operations on what the core has no kernels for: pairs, and Fortran's widest types.
 */
#pragma once

#include "core/kernels/combine.h"
#include "mpi/datatypes/datatype.h"

static inline bool is_core_scalar(const struct datatype *type)
{
    return type->scalar != SCALAR_NONE && type->family != FAMILY_PAIR;
}

combine_kernel *own_kernel_for(enum combiner combiner, const struct datatype *type);

/* The operation must apply to the type's family. */
static inline combine_kernel *kernel_for(enum combiner combiner, const struct datatype *type)
{
    return is_core_scalar(type) ? combine_kernel_for(combiner, type->scalar)
                                : own_kernel_for(combiner, type);
}
