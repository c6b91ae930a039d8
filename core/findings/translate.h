/* Translation (core/heap/partition.h) for slow paths, which explains an address that is bad. */
#pragma once

#include "core/findings/finding.h"
#include "core/heap/partition.h"

/* translate_or_null, with a finding in place of NULL. The role is the argument's: "source",
 * "pSync". */
char *translate(struct call call, const char *role, const void *address, size_t length, int pe,
                enum access access);

/* The finding that it raises, for callers that tolerate the mistake. */
struct finding *untranslatable(struct call call, const char *role, const void *address,
                               size_t length, enum access access);
