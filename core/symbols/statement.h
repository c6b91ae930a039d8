/* What the source says at a call, where debug information does not tell. */
#pragma once

#include "core/symbols/debug_info.h"

/* The statement that begins on the location's line, and those that it is inlined into. Empty if the
 * source is gone. Free it. */
char *statement_text(const struct location *location);

/* gfortran gives a continued statement the number of its last line. This gives it its first. */
void move_to_statement_start(struct location *location);

/* Whether it has the name as a variable's, and not as a member's. */
bool statement_names(const char *text, const char *name);

/* Whether a loop begins on that line, and has the name, and no `if`, in its first few lines. */
bool statement_loops_over(const struct location *location, const char *name);

enum result_use {
    RESULT_USE_IS_UNKNOWN, /* as where the source is gone, or a macro hides the call */
    RESULT_IS_USED,        /* or cast to void */
    RESULT_IS_DROPPED,     /* the call is a statement of its own */
};

/* Of the call of that routine which begins on the location's line. */
enum result_use statement_use_of_result(const struct location *location, const char *routine);
