/* Attributes on communicators, windows and datatypes. They are kept by the holder's handle, for
 * each PE, because predefined datatypes are shared between PEs and their attributes are not. */
#pragma once

#include "core/job/attributes.h"
#include "mpi/entry.h"

typedef void any_function(void);

/* Fortran's attributes are integers, as wide as an address or, in MPI-1, as an int. C sees a
 * pointer to such an integer, and Fortran sees C's pointer as an integer. */
enum attribute_language { SET_IN_C, SET_IN_FORTRAN, SET_IN_FORTRAN_MPI1 };

/* Says that the value which was just set is an integer of that language. */
void attribute_set_language(struct mpi_pe *pe, void *holder, int key,
                            enum attribute_language language);
/* Fortran's view of an attribute, builtin or not, given C's. */
MPI_Aint attribute_as_integer(struct mpi_pe *pe, void *holder, int key, const void *value);

/* Tells whether the holder has the attribute, and gives C's view of it. */
bool attribute_read(struct mpi_pe *pe, void *holder, const struct keyval *keyval, void **value);
/* The holder must not have it yet. */
void attribute_append(struct mpi_pe *pe, void *holder, struct keyval *keyval, void *value);
/* False if the delete callback refuses. */
bool attribute_delete(struct entry *entry, void *holder, struct keyval *keyval);

/* Both run the keyvals' callbacks, and stop at one that fails. They tell whether none did. */
bool attributes_copy_all(struct entry *entry, void *from, void *to);
/* The latest goes first. */
bool attributes_delete_all(struct entry *entry, void *holder);

/* A datatype's name is kept in the same way. NULL until one is given. */
void annotate_name(struct mpi_pe *pe, void *holder, const char *name);
const char *annotated_name(struct mpi_pe *pe, void *holder);
