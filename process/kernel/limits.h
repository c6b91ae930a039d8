/* setrlimit. Each PE reads back its own limits and passes them on to its children. The process has
 * the widest that any PE has, so that none restricts another. */
#pragma once

/* In a child of a PE. */
void limits_enter_child(void);

/* On the supervisor, when the job is over: warns of the limits that did not hold, and lifts those
 * that did, for the job's own files. */
void limits_finish(void);
