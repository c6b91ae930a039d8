/* The untyped collectives that move or combine data. Each returns 0, as the routines do. */
#pragma once

#include "shmem/operations/members.h"

/* On an active set the root's own destination is left alone. */
int broadcast(const struct members *members, enum scalar scalar, void *dest, const void *source,
              size_t elements, int root);

enum collect_kind { COLLECT_ANY_COUNTS, COLLECT_EQUAL_COUNTS };

int collect(const struct members *members, enum scalar scalar, void *dest, const void *source,
            size_t elements, enum collect_kind kind);

int all_to_all(const struct members *members, enum scalar scalar, void *dest, const void *source,
               ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t elements);

enum reduction_kind { REDUCE, SCAN_INCLUSIVE, SCAN_EXCLUSIVE };

int reduce(const struct members *members, enum scalar scalar, enum combiner combiner, void *dest,
           const void *source, size_t elements, enum reduction_kind kind);

void reduce_on_active_set(const struct members *members, enum scalar scalar, enum combiner combiner,
                          void *dest, const void *source, int elements, void *work);

/* A destination must be symmetric. Libraries that push data run with a source that is not, so
 * that is tolerated. */
void require_destination(struct call call, struct region dest);
void expect_symmetric(struct call call, const char *role, struct region region);
