/* The places whose findings the user does not want. A list holds entries apart by commas or line
 * ends, and `#` begins a comment. An entry is a function's name or FILE:LINE, where FILE is the end
 * of a path. Both may hold the shell's wildcards. A column after the line is ignored.
 * With KIND: before it, an entry is for that kind of finding alone. */
#pragma once

#include <stdbool.h>

#define SUPPRESSION_FORM \
    "a function's name or FILE:LINE, alone or after KIND:, as in exchange or race:halo.c:41"

/* One entry as the user wrote it, less the space around it. */
struct suppression {
    const char *text; /* in the list */
    int length;
    int line; /* of the list, counted from 1 */
};

/* Steps to the next entry, from {0} to the first. Returns false past the last. The list may be
 * NULL. */
bool suppressions_next(const char *list, struct suppression *entry);

/* Its line is 0 if every entry is well formed. */
struct suppression suppressions_first_malformed(const char *list);

bool suppression_covers_kind(struct suppression entry, const char *kind);

/* The function and the file may each be NULL. */
bool suppression_matches(struct suppression entry, const char *function, const char *file,
                         int line);
