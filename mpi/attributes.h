/* Attributes on communicators, windows and datatypes. They are kept by the holder's handle, for
 * each PE, because predefined datatypes are shared between PEs and their attributes are not. */
#pragma once

#include "core/job/attributes.h"
#include "mpi/entry.h"

typedef void any_function(void);

/* Tells whether the holder has the attribute. */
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
