#include "core/interpreter/shutdown.h"

#include "core/job/ending.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct postponed_call {
    void (*function)(void *argument);
    void *argument;
    struct postponed_call *prev, *next;
};

/* One thread prints the exception, shuts the interpreter down and calls exit. */
static THREAD_LOCAL struct shutdown {
    struct postponed_call *calls;
    bool has_exception, is_exiting;
} shutdown;

void shutdown_note_exception(void)
{
    shutdown.has_exception = true;
    job_note_failing(EXIT_FAILURE);
}

static void make_calls(int status, void *unused)
{
    (void)unused;
    struct postponed_call *calls = shutdown.calls, *call, *next;
    /* A child of os.fork that ends with sys.exit has no part in the job to finalize. */
    bool are_made = !job.is_forked_copy && (!status || !shutdown.has_exception);
    shutdown.is_exiting = true;
    job_note_failing(status);
    DL_FOREACH_SAFE(calls, call, next) {
        if (are_made)
            call->function(call->argument);
        free(call);
    }
    if (are_made)
        job_note_failing(0);
}

static int take_argument(void *argument)
{
    shutdown.calls->prev->argument = argument;
    return 0;
}

const void *shutdown_postpone(const char *routine, void *stub)
{
    bool is_finalize = !strcmp(routine, "MPI_Finalize") || !strcmp(routine, "shmem_finalize");
    if (shutdown.is_exiting || (!is_finalize && strcmp(routine, "shmem_free") != 0))
        return NULL;
    int (*own_on_exit)(void (*)(int, void *), void *) =
        job.program->find_symbol(this_pe->number, "on_exit");
    if (!shutdown.calls && own_on_exit(make_calls, NULL) != 0)
        return NULL;

    /* A second module may find MPI not finalized yet. */
    struct postponed_call *call = NULL;
    if (is_finalize)
        DL_SEARCH_SCALAR(shutdown.calls, call, function, stub);
    if (call)
        DL_DELETE(shutdown.calls, call);
    else
        call = allocate(1, sizeof *call);
    call->function = stub;
    DL_APPEND(shutdown.calls, call);
    return (const void *)take_argument;
}
