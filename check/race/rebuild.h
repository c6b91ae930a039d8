/* Whether the program shows its loads and stores, as one built with `oshcc --check` does. */
#pragma once

#include <stdbool.h>

/* True if any of its files was. */
bool program_is_rebuilt(void);
/* The same for the executable of that PE. */
bool pe_is_rebuilt(int pe);

/* At the job's end, so that silence is not taken for a clean bill. Scripts and graders compare
 * standard error, so only a terminal is told. */
void rebuild_suggest(void);
