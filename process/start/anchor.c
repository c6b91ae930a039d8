/* Under --as-needed, which many compilers pass unasked, a shared library that calls nothing of
 * shmemu's would not link it, and so would not be copied for each PE. The link flags ask for this
 * reference, which keeps it. */
#include "process/start.h"

__typeof__(&shmemu_process_main) const shmemu_start_anchor = shmemu_process_main;
