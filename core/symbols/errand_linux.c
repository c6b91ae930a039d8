#include "core/symbols/errand.h"

#include "core/job/job.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* libdw puts up to 4,096 rows of a line table on the stack, and recurses over nested scopes. */
enum { LEAST_STACK = 1 << 20, ERRAND_STACK = 4 << 20 };

struct errand {
    void (*run)(void *);
    void *argument;
};

static bool is_short_of_stack(void)
{
    struct rlimit limit;
    if (!this_thread)
        return getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < LEAST_STACK;
    /* It is out of range on a stack that the program made for itself. */
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)this_thread->stack;
    return left < LEAST_STACK || left > this_thread->stack_size;
}

static bool is_out_of_descriptors(void)
{
    int probe = open("/", O_PATH | O_CLOEXEC);
    if (probe < 0)
        return errno == EMFILE;
    close(probe);
    return false;
}

static void *run_with_own_table(void *argument)
{
    const struct errand *errand = argument;
    close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_UNSHARE);
    errand->run(errand->argument);
    return NULL;
}

/* The thread belongs to no PE, and runs none of the program's handlers. */
static bool start_thread(pthread_t *handle, struct errand *errand)
{
    struct thread *caller = this_thread;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, ERRAND_STACK);
    job_adopt_thread(NULL);
    int error = pthread_create(handle, &attributes, run_with_own_table, errand);
    job_adopt_thread(caller);
    pthread_attr_destroy(&attributes);
    return !error;
}

static void run_with_room(void *argument)
{
    struct errand *errand = argument;
    pthread_t handle;
    if ((is_short_of_stack() || is_out_of_descriptors()) && start_thread(&handle, errand))
        pthread_join(handle, NULL);
    else
        errand->run(errand->argument);
}

void run_errand(void (*errand)(void *), void *argument)
{
    job_run_errand(run_with_room, &(struct errand){errand, argument});
}

static void unwind_once(void *unused)
{
    backtrace(&unused, 1);
}

void load_unwinder(void)
{
    run_errand(unwind_once, NULL);
}
