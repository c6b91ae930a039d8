/* exit is that of the PE's own libc. The handler that it runs last ends the PE and never returns.
 */
#include "process/startup.h"

#include "core/job/ending.h"
#include "core/job/model.h"
#include "pe_threads.h"
#include "process/dlopen/libraries.h"
#include "process/environment.h"
#include "process/image/image.h"
#include "process/io/leftovers.h"
#include "process/io/streams.h"
#include "process/join/inheritance.h"
#include "process/kernel/file_locks.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/start.h"
#include "process/state.h"
#include "process/threads.h"

#include <limits.h>

static THREAD_LOCAL int quick_status;

static _Noreturn void own_exit(int status)
{
    if (!is_in_pe())
        _exit(status);
    bool is_alone = threads_stop_others();
    leftovers_finish_pe();
    if (is_alone) {
        close_range(0, UINT_MAX, 0); /* which frees its locks, and ends its pipes */
        file_locks_release();
    }
    pe_end(status);
}

/* It is registered again at once, for another of the PE's threads that calls exit too. */
static void finish_exit(int status, void *unused)
{
    if (is_in_child())
        return;
    if (model_is_on())
        active_model->end_program();
    OWN_LIBC(on_exit)(finish_exit, unused);
    OWN_LIBC(fcloseall)();
    if (this_thread->is_ending_job)
        job_end(status);
    own_exit(status);
}

static void finish_quick_exit(void *unused)
{
    (void)unused;
    own_exit(quick_status);
}

static _Noreturn void own_quick_exit(int status)
{
    OWN_LIBC(quick_exit)(quick_status = status);
    abort();
}

static void run_all_destructors(void *unused)
{
    (void)unused;
    const struct executable *executable = own_executable();
    for (size_t position = executable->order.count; position--;) {
        run_destructors(executable->order.items[position]);
        if (executable->order.items[position] == executable->object)
            libraries_run_destructors();
    }
}

void startup_run(void)
{
    const struct executable *executable = own_executable();
    int argc;
    char **argv = own_state()->argv = environment_arguments(&argc);
    char **environment = environment_variables();
    inherit_signal_mask();
    run_constructors(libc_object, argv, environment);
    streams_open();
    OWN_LIBC(on_exit)(finish_exit, NULL);
    OWN_LIBC(on_exit)(finish_exit, NULL);
    OWN_LIBC(__cxa_at_quick_exit)(finish_quick_exit, NULL);
    run_preinitializers(argv, environment);

    /* In libc's order: destructors follow the executable's handlers and precede a library's. */
    for (size_t position = 1; position < executable->order.count; position++) {
        if (executable->order.items[position] == executable->object)
            OWN_LIBC(__cxa_atexit)(run_all_destructors, NULL, NULL);
        run_constructors(executable->order.items[position], argv, environment);
    }
    main_function *own_main = (main_function *)(void *)(this_pe->image + executable->main);
    if (model_is_on())
        active_model->begin_program();
    OWN_LIBC(exit)(own_main(argc, argv, *OWN_LIBC(environ)));
    abort();
}

void startup_exit_for_job(void)
{
    OWN_LIBC(exit)(job_outcome().status);
    abort();
}

const struct replacement exit_replacements[] = {
    REPLACE(quick_exit, own_quick_exit),
    REPLACE(_exit, own_exit),
    REPLACE(_Exit, own_exit),
    {0},
};
