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
