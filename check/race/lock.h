/* The detector's one lock, as checked_thread.h uses it.
 *
 * It is mostly held for less than a microsecond, by threads that may far outnumber the cores. With
 * a mutex, all would fall asleep behind a holder that has lost its core, and every release after
 * that would cost a system call. Here only one waiter waits for the lock itself, awake. The others
 * sleep in a queue behind that one, and those who are running pass it by. */
#pragma once

void lock_take(void);
void lock_leave(void);
