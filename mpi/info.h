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

/* NULL if it has no such key, or is NULL itself. */
const char *info_value(const struct info *info, const char *key);
bool hint_is_true(const struct info *info, const char *key);

/* The hint mpi_minimum_memory_alignment, if it is a power of two above the least. */
size_t alignment_asked_for(const struct info *hints, size_t least);

struct hint {
    const char *key, *value;
};

/* Gives the program the defaults, which end with a null key, and over them the hints, if any. As
 * other libraries do, it leaves out keys that the standard does not reserve. */
int give_hints(struct entry *entry, MPI_Info *result, const struct hint *defaults,
               const struct info *hints);

/* The value of mpi_memory_alloc_kinds. */
#define MEMORY_KINDS "mpi,system"
