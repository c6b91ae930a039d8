/* The supervisor: the thread that started the job watches it until it is time to end it. */
#pragma once

/* Returns when every PE has exited, or the end was requested and the PEs have settled. */
void supervise(void);

/* Has it look again. Safe in a signal handler. */
void supervisor_wake(void);
