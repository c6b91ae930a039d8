/* Memory that is exposed in MPI's windows. Every access near it is recorded, since another PE may
 * come to race with it. All functions need the detector's lock. */
#pragma once

#include "check/race/call_stack.h"
#include "core/job/op.h"

#include <uthash.h>

struct exposure {
    char *start;
    size_t size;
    int pe;
    bool is_shared, ends_with_queue, is_attached;
    struct call call;
    const struct return_slot *frame; /* if it is a local variable of a PE's main thread */
    struct exposure *prev, *next;    /* among the shared ones, or its PE's with a frame */
    UT_hash_handle hh;
};

void exposures_open(void);

/* Of an OP_MEMORY_EXPOSED or an OP_MEMORY_SHARED. */
void exposure_begin(const struct op *op, const struct return_slot *frame);

/* Returns the memory that is freed with the queue, if any. */
struct region exposures_end(uint64_t id);
void exposures_close(void);

bool exposure_is_shared(const void *address);

/* The window at this address of the PE, if it is in a function that has returned. Else NULL. */
const struct exposure *exposure_abandoned_at(int pe, const void *address);

/* The same for memory that must last as long as this queue. */
const struct exposure *exposure_abandoned_by(uint64_t id);

/* This one takes long. NULL if the address is in no window. */
const struct exposure *exposure_at(const void *address);

/* How much of a block, from its start, may be in a window. */
size_t exposure_size_within(const void *start, size_t size);
