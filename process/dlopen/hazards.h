/* The loader takes any library that some PE has loaded for one of that name that another needs. */
#pragma once

#include "core/findings/finding.h"
#include "process/image/executables.h"

/* All is well if both are NULL. */
struct hazard {
    struct finding *finding; /* a process would get another file */
    const char *missing;     /* a process would find none of this name */
};

/* For the objects that are new to the calling PE, with the root last. Under originals_lock. */
struct hazard hazard_of_namesake(const struct object_list *fresh);
