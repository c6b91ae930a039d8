/* What the harness does differently in a build with a sanitizer. In any other these do nothing. */
#pragma once

/* A report must not vanish with the captured output of the job that it ends. */
void sanitizers_report_to(int descriptor);

/* A PE that is stopped in the middle of a call, by a finding or an exit, leaves behind what only
 * its stack pointed to. So does a case that is skipped. What was allocated since the last mark, and
 * only that, can be excused from the leak check. */
void leaks_mark(void);
void leaks_excuse(void);

/* On a PE. Where the variable RACES_ON_PURPOSE is set, ThreadSanitizer is to pass over the
 * symmetric heaps. It still watches everything else, the runtime's own memory too. */
void races_excuse_heaps(void);
