/* The supervisor: the thread that started the job watches it until it is time to end it. */
#pragma once

/* Before the first PE runs. */
void supervisor_prepare(void);

/* Returns when every PE has exited; or the end was requested and the PEs have settled; or the job
 * is deadlocked, out of time or interrupted. The findings that say so are then pending. */
void supervise(void);

/* After they are printed. */
void supervisor_findings_printed(void);
