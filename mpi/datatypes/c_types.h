/* Compares a datatype with the C type of the memory that it describes. */
#pragma once

#include "core/findings/memory_object.h"
#include "mpi/datatypes/data.h"

/* For data that the object holds. A variable's type is certain, so a difference is an error. One in
 * sign alone, or from the type of a pointer to a block, is a warning. */
void judge_c_type(struct call call, const char *role, const struct data *data,
                  const struct memory_object *object);

/* If the types differ, adds that and its help to another finding, and returns true. */
bool explain_c_type(struct finding *finding, const struct data *data,
                    const struct memory_object *object);

/* Whether that one would have something to say. */
bool c_type_differs(const struct data *data, const struct memory_object *object);

struct other_width {
    const struct datatype *basic; /* NULL if there is none */
    const struct c_type *scalar;
};

/* A place in one element where both have a real, or both an integer, but of different sizes. */
struct other_width find_other_width(struct datatype *type, const struct c_type *element);

/* The name of the datatype that suits one of gfortran's types, or NULL. */
const char *fortran_datatype_for(const struct c_type *scalar);
