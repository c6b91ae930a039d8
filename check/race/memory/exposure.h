/* Memory that is exposed in MPI's windows. Every access near it is recorded, since another PE may
 * come to race with it. All functions need the detector's lock. */
#pragma once

#include "core/job/op.h"

#include <uthash.h>

struct exposure {
    char *start;
    size_t size;
    int pe;
    bool is_shared, ends_with_queue;
    struct call call;
    struct exposure *prev, *next; /* among the shared ones */
    UT_hash_handle hh;
};

/* Of an OP_MEMORY_EXPOSED or an OP_MEMORY_SHARED. */
void exposure_begin(const struct op *op);

/* Returns the memory that is freed with the queue, if any. */
struct region exposures_end(uint64_t queue);
void exposures_close(void);

bool exposure_is_shared(const void *address);

/* This one takes long. NULL if the address is in no window. */
const struct exposure *exposure_at(const void *address);

/* How much of a block, from its start, may be in a window. */
size_t exposure_size_within(const void *start, size_t size);
