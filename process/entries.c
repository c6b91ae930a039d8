#include "process/entries.h"

#include "core/job/ending.h"
#include "process/cpu.h"
#include "process/kernel/children.h"
#include "process/kernel/shared_process.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/threads.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

/* The beginnings of the names that lead to one of the five. */
/* clang-format off */
static const char *const callers[] = {
    "_Fork", "fork", "__fork", "vfork", "daemon", "exec", "fexecve", "wait", "__wait",
    "system", "popen", "wordexp", "posix_spawn", "pidfd_spawn",
    "sigaction", "__sigaction", "signal", "ssignal", "bsd_signal", "sysv_signal", "__sysv_signal",
    "sigset", "sigignore", "siginterrupt", "profil", "sprofil", "monstartup", "__monstartup",
    "timer_create", "mq_notify", "aio_", "lio_", "getaddrinfo_a"};
/* clang-format on */

static void write_jump(char *entry, void *target)
{
    enum { LENGTH = sizeof CPU_JUMP - 1 };
    memcpy(entry, CPU_JUMP, LENGTH);
    memcpy(entry + LENGTH, &target, sizeof target);
    __builtin___clear_cache(entry, entry + LENGTH + sizeof target);
}

static void redirect(void)
{
    enum { LONGEST_JUMP = sizeof CPU_JUMP + sizeof(void *) };
    const struct {
        void *entry, *target;
    } jumps[] = {{(void *)glibc._Fork, (void *)children_fork},
                 {(void *)glibc.wait4, (void *)children_wait},
                 {(void *)glibc.execve, (void *)shared_process_exec},
                 {(void *)glibc.__libc_sigaction, (void *)actions_change},
                 {(void *)glibc.pthread_create, (void *)threads_create}};
    size_t start = SIZE_MAX, end = 0;
    for (size_t index = 0; index < COUNT_OF(jumps); index++) {
        size_t offset = (size_t)((char *)jumps[index].entry - libc_object->base);
        start = MIN(start, page_floor(offset));
        end = MAX(end, page_ceiling(offset + LONGEST_JUMP));
    }
    for (int pe = 0; pe < job.npes; pe++) {
        char *pages = copy_base(libc_object, pe) + start;
        if (mprotect(pages, end - start, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            job_refuse("cannot change the code of a PE's copy of libc (%s), which a program with "
                       "children, signal handlers or timers needs",
                       strerror(errno));
        for (size_t index = 0; index < COUNT_OF(jumps); index++)
            write_jump(copy_of(jumps[index].entry, pe), jumps[index].target);
        mprotect(pages, end - start, PROT_READ | PROT_EXEC);
    }
}

void entries_redirect_for(const char *name)
{
    static pthread_once_t is_done = PTHREAD_ONCE_INIT;
    if (begins_with_any(name, callers, COUNT_OF(callers)))
        pthread_once(&is_done, redirect);
}
