#include "process/kernel/tables.h"

#include "core/job/ending.h"
#include "core/system/error_text.h"
#include "process/image/valgrind.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Docker's default profile refuses unshare, and valgrind the clone that stands in for it. */
static enum { BY_UNSHARE, BY_CLONE, BY_CLOSE_RANGE } method;

struct starter {
    int (*start)(void *);
    void *argument;
    int error;
};

void tables_prepare(void)
{
    method = unshare(CLONE_FILES | CLONE_FS) == 0 ? BY_UNSHARE
             : valgrind_is_running()              ? BY_CLOSE_RANGE
                                                  : BY_CLONE;
}

static int run_starter(void *argument)
{
    struct starter *starter = argument;
    starter->error = starter->start(starter->argument);
    return 0;
}

/* A thread that shares neither with the supervisor creates the PE's, and ends. To libc it is the
 * supervisor, whose thread pointer and stack it borrows while that waits. CLONE_VFORK would do the
 * waiting, but upsets gdb. */
static int start_from_clone(struct starter *starter)
{
    enum { FLAGS = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_CHILD_CLEARTID };
    _Alignas(16) char stack[64 << 10];
    _Atomic pid_t is_running = 1;
    if (clone(run_starter, stack + sizeof stack, FLAGS, starter, NULL, NULL, &is_running) < 0)
        return errno;
    while (is_running)
        syscall(SYS_futex, &is_running, FUTEX_WAIT, 1, NULL);
    return starter->error;
}

int tables_start_thread(int (*start)(void *), void *argument)
{
    return method == BY_CLONE ? start_from_clone(&(struct starter){start, argument, 0})
                              : start(argument);
}

void tables_separate(void)
{
    unsigned unused = 3;
    while (method == BY_CLOSE_RANGE && fcntl((int)unused, F_GETFD) >= 0)
        unused++;
    if ((method == BY_UNSHARE && unshare(CLONE_FILES | CLONE_FS) != 0) ||
        (method == BY_CLOSE_RANGE && close_range(unused, unused, CLOSE_RANGE_UNSHARE) != 0))
        job_refuse("cannot give each PE its own descriptors: %s", error_text(errno));
}

bool tables_share_folder(void)
{
    return method == BY_CLOSE_RANGE;
}
