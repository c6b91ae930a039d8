/* Gives a profile the words that the user wrote: source lines, and the names of objects. */
#pragma once

#include "trace/profile.h"

/* The site of a call by any PE, added to the profile if it is new. */
struct site *names_site(struct profile *profile, struct call call);

struct named_object names_object(size_t number);

/* What a line such as "long *inbox = shmem_malloc(n);" assigns the routine's result to; NULL if
 * that is not clear. Free it. */
char *names_assigned_in(const char *line, const char *routine);
