/* Info objects: lists of keys and values. */
#pragma once

#include "mpi/object.h"

struct info;

/* The object behind a routine's hints, or NULL for MPI_INFO_NULL. */
struct info *hints_of(struct entry *entry, MPI_Info handle);

/* An empty object for the library's own use: it has one reference, and no live handle. */
struct info *info_new(void);

/* Sets in `to` all that `from` has. `from` may be NULL. */
void info_merge(struct info *to, const struct info *from);

/* Gives the program a copy. */
int give_info(struct entry *entry, MPI_Info *result, const struct info *info);

void info_set(struct info *info, const char *key, const char *value);
