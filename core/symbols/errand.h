/* Explaining a mistake takes files and a deep stack. The program may have used up its descriptors,
 * and `ulimit -s` or its own choice may have left the thread little stack. */
#pragma once

/* Runs the errand where it has enough of both: here, or else on a thread with a table of
 * descriptors of its own. So it can rely on none that was opened before, bar the standard three,
 * and those that it opens may be gone afterwards. */
void run_errand(void (*errand)(void *), void *argument);

/* The first call of backtrace would, which takes a descriptor and is unsafe in a signal handler. */
void load_unwinder(void);
