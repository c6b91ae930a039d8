#include "core/debugger.h"

#include "core/ending.h"
#include "core/finding_log.h"

#include <stdlib.h>
#include <unistd.h>

const char *shmemu_finding_text;

__attribute__((noinline)) void shmemu_stop_for_debugger(void)
{
    __asm__ volatile("" : : : "memory");
}

static bool is_under_script(void)
{
    return getenv("SHMEMU_GDB");
}

void debugger_await_all_pes(void)
{
    static _Atomic int arrivals;
    if (!job.program->owns_process || !is_under_script())
        return;
    arrivals++;
    while (arrivals < job.npes && !job_end_is_requested())
        usleep(1000);
}

void debugger_show_finding(const struct finding *finding)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!is_under_script())
        return;
    if (job.program && job.program->flush_output)
        job.program->flush_output();
    char *text = finding ? finding_text(finding, false) : NULL;
    pthread_mutex_lock(&lock);
    shmemu_finding_text = text ? text : "";
    shmemu_stop_for_debugger();
    pthread_mutex_unlock(&lock);
    free(text);
}
