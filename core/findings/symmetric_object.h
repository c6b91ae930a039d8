/* Symmetric objects: the one heap block or global variable that an address is meant to be in. */
#pragma once

#include "core/findings/finding.h"
#include "core/job/op.h"

struct symmetric_object {
    const char *start; /* NULL if there is none, or nothing is known of it */
    size_t size;
    const char *name; /* NULL for a heap block */
    bool is_freed;
};

/* For an address of the calling PE. One in a gap or in padding belongs to the object next to it. */
struct symmetric_object object_near(const void *address);

/* Adds a detail that names the region's first element outside the object where it starts. Adds
 * nothing if there is no such object, or no such element. */
void finding_overrun(struct finding *finding, struct region region);
