/* What the source says at a call, where debug information does not tell. */
#pragma once

#include "core/symbols/debug_info.h"

/* The statement that begins on the location's line, and those that it is inlined into. Empty if the
 * source is gone. Free it. */
char *statement_text(const struct location *location);

/* Whether it has the name as a variable's, and not as a member's. */
bool statement_names(const char *text, const char *name);

/* Whether a loop begins on that line, and has the name, and no `if`, in its first few lines. */
bool statement_loops_over(const struct location *location, const char *name);
