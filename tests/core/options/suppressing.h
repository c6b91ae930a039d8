#pragma once

#include "core/options/suppressions.h"

static inline bool suppressions_match(const char *list, const char *function, const char *file,
                                      int line)
{
    for (struct suppression entry = {0}; suppressions_next(list, &entry);)
        if (suppression_matches(entry, function, file, line))
            return true;
    return false;
}
