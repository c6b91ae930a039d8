/* What the harness does differently in a build with a sanitizer. In any other these do nothing. */
#pragma once

/* For a count that is huge only to outgrow the stack or to show a quadratic cost. The plain build
 * proves that, and a sanitized one takes ten times as long for each. */
#ifdef SANITIZED
#define HUGE_COUNT 10000
#else
#define HUGE_COUNT 100000
#endif

/* A report must not vanish with the captured output of the job that it ends. */
void sanitizers_report_to(int descriptor);

/* A PE that is stopped in the middle of a call, by a finding or an exit, leaves behind what only
 * its stack pointed to. So does a case that is skipped. What was allocated since the last mark, and
 * only that, can be excused from the leak check. */
void leaks_mark(void);
void leaks_excuse(void);
