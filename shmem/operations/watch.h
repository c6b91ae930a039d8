/* The untyped wait and test: watching this PE's own variables. */
#pragma once

#include "core/call.h"
#include "core/scalar.h"

#include <stdbool.h>

struct condition {
    void *variables;
    size_t count;
    const int *excluded; /* may be NULL */
    int comparison;      /* SHMEM_CMP_... */
    enum scalar scalar;
    const void *values;
    bool has_value_for_each;
};

enum watch_mode { TESTING, WAITING };

/* Each returns what the routine of that name does, on an empty set too. */
bool watch_all(struct call call, const struct condition *condition, enum watch_mode mode);
size_t watch_any(struct call call, const struct condition *condition, enum watch_mode mode);
size_t watch_some(struct call call, const struct condition *condition, enum watch_mode mode,
                  size_t *indices);

/* Waits on one unsigned variable, and returns the value that met the condition. */
uint64_t watch_for_value(struct call call, const struct condition *condition);
