/* Findings for what dlopen would do otherwise than in a process of the PE's own. Each function
 * returns NULL if all is well, and runs under originals_lock. */
#pragma once

#include "core/findings/finding.h"
#include "process/image/executables.h"

/* Of the objects that are new to the calling PE, one may be another PE's library of the same name.
 * The root is the last, and the caller asked for it by that name. */
struct finding *hazard_of_namesake(const struct object_list *fresh, const struct elf_object *caller,
                                   const char *name);

/* For one that the loader has just loaded without a call of __gmon_start__. */
struct finding *hazard_of_constructors(const struct elf_object *object);
