#include "core/findings/debugger.h"

#include "core/findings/finding_text.h"
#include "core/job/job.h"

#include <stdlib.h>

const char *shmemu_finding_text;

NOINLINE void shmemu_stop_for_debugger(void)
{
    __asm__ volatile("" : : : "memory");
}

void debugger_show_finding(const struct finding *finding)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!getenv("SHMEMU_GDB"))
        return;
    job_flush_output();
    char *text = finding ? finding_text(finding, false) : NULL;
    pthread_mutex_lock(&lock);
    shmemu_finding_text = text ? text : "";
    shmemu_stop_for_debugger();
    pthread_mutex_unlock(&lock);
    free(text);
}
