/* The places whose findings the user does not want. A list holds entries apart by commas or line
 * ends, and `#` begins a comment. An entry is a function's name or FILE:LINE, where FILE is the end
 * of a path. Both may hold the shell's wildcards. */
#pragma once

#include <stdbool.h>

#define SUPPRESSION_FORM "a function's name or FILE:LINE, as in exchange or halo.c:41"

/* The line of the list with the first malformed entry, counted from 1, or 0. */
int suppressions_first_bad_line(const char *list);

/* Whether an entry names this place. The list, the function and the file may each be NULL. */
bool suppressions_match(const char *list, const char *function, const char *file, int line);
