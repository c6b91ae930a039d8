/* What a PE's FILEs still hold when it cannot flush them itself. */
#pragma once

/* For the calling PE, which ends: that of its FILEs that lead to the job's output. */
void leftovers_finish_pe(void);

/* Once the job is over: the same for every PE, after which none prints any more. */
void leftovers_print(void);

/* On the supervisor, when the job has ended early: that of their other FILEs. */
void leftovers_save_files(void);
