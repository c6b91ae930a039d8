/* A PE's pthread keys. libc keeps their values in the thread's descriptor, where the keys of a
 * PE's copy and those of the original, which starts and ends the threads, would collide. */
#pragma once

/* When one of a PE's threads ends. */
void keys_run_destructors(void);
