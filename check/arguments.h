/* The pointer arguments of an operation on symmetric memory, and the rules that they must keep.
 * Each require_ function reports a finding if its rule is broken. */
#pragma once

#include "core/findings/finding.h"
#include "core/job/op.h"

struct argument {
    const char *role;
    struct region region; /* not empty; where the bytes are, which may be on another PE */
    char *given;          /* its start as the program passed it */
    bool writes;
};

static inline size_t argument_length(const struct argument *argument)
{
    const struct region *region = &argument->region;
    return (region->blocks - 1) * (size_t)region->stride + region->block_size;
}

/* "the source of shmem_put", followed by the complaint; with the call's site and the address. */
struct finding *argument_finding(enum finding_kind kind, struct call call,
                                 const struct argument *argument, const char *complaint);

/* Within one live heap block or one variable, as far as those are known. */
void require_within_object(struct call call, const struct argument *argument);

/* Whether this thread has lately found an object that holds the range. */
bool is_in_known_object(const char *start, size_t length);
/* After that function has said no. */
void remember_object(const char *start, size_t size);

void require_apart(struct call call, const struct argument *one, const struct argument *other);

/* Checks every pointer argument, as far as the op knows them yet. */
void require_valid_arguments(const struct op *op);
