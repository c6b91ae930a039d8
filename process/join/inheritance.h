/* Gives a PE what the process of its rank had inherited from its wrapper. In a job that was started
 * directly, these do nothing. */
#pragma once

/* On its main thread, once that has its own tables, with the job's streams at 1 and 2. */
void inherit_kernel_state(void);

/* Before its constructors. */
void inherit_signal_mask(void);
