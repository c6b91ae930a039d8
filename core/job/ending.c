#include "core/job/ending.h"

#include "core/job/model.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "core/system/os.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* The first request's outcome, in one word so that a signal handler can claim it. */
enum { STATUS_MASK = 0xff, SIGNAL_SHIFT = 8, IS_CLAIMED = 1 << 16 };
static _Atomic int claim;

static _Atomic bool is_requested;
static _Atomic int first_status;
static _Atomic int exited_pes;

_Atomic uint32_t supervisor_wakeups;

void job_wake_supervisor(void)
{
    supervisor_wakeups++;
    os_wake_all(&supervisor_wakeups);
}

static void refuse_for(const char *reason)
{
    job_refuse("%s", reason);
}

void job_reset_ending(void)
{
    memory_on_failure(refuse_for);
    claim = 0;
    is_requested = false;
    first_status = 0;
    exited_pes = 0;
}

void job_note_status(int status)
{
    atomic_compare_exchange_strong(&first_status, &(int){0}, status & STATUS_MASK);
}

static bool claim_outcome(struct outcome outcome)
{
    int word = IS_CLAIMED | outcome.signal << SIGNAL_SHIFT | (outcome.status & STATUS_MASK);
    /* In a search, a PE that fails just after another has ended the job well could have been first.
     */
    bool overrules = (job.options.explore || job.options.replay) && this_thread && is_requested &&
                     word != IS_CLAIMED;
    return atomic_compare_exchange_strong(&claim, &(int){0}, word) ||
           (overrules && atomic_compare_exchange_strong(&claim, &(int){IS_CLAIMED}, word));
}

struct outcome job_outcome(void)
{
    struct outcome claimed = {claim & STATUS_MASK, (claim & ~IS_CLAIMED) >> SIGNAL_SHIFT};
    bool is_ours = claimed.status == STATUS_FINDING || claimed.status == STATUS_TIMEOUT;
    if (!is_ours && first_status)
        claimed.status = first_status;
    return claimed;
}

bool job_request_end(struct outcome outcome)
{
    bool is_first = claim_outcome(outcome);
    is_requested = true;
    job_wake_supervisor();
    return is_first;
}

bool job_end_is_requested(void)
{
    return is_requested;
}

bool job_all_pes_exited(void)
{
    return exited_pes == job.npes;
}

void job_end(int status)
{
    job_request_end((struct outcome){.status = status});
    if (!this_thread || job.is_forked_copy) /* no supervisor may be left to end the process */
        _exit(status);
    thread_stop();
}

void job_global_exit(int status)
{
    claim_outcome((struct outcome){.status = status});
    if (this_thread && !this_thread->is_ending_job && job.program->run_exit_handlers) {
        this_thread->is_ending_job = true;
        job.program->run_exit_handlers();
    }
    job_end(status);
}

void job_refuse(const char *format, ...)
{
    if (claim_outcome((struct outcome){.status = STATUS_REFUSED}) || !this_thread) {
        char text[512];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        job_flush_output();
        fprintf(stderr, "shmemu: %s\n", text);
    }
    job_end(STATUS_REFUSED);
}

void job_note_failing(int status)
{
    this_pe->failing_status = status & STATUS_MASK;
}

int job_failing_status(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        if (job.pes[pe].failing_status)
            return job.pes[pe].failing_status;
    return 0;
}

void job_note_pe_exit(int status)
{
    struct pe *pe = this_pe;
    if (model_is_on())
        active_model->end_program();
    if (atomic_exchange(&pe->has_exited, true))
        return;
    job_debug("exits with status %d", status);
    if ((status & STATUS_MASK) && (pe->open_apis || !pe->was_finalized))
        job_request_end((struct outcome){.status = status});
    else
        job_note_status(status);
    if (++exited_pes == job.npes)
        job_wake_supervisor();
}

void thread_stop(void)
{
    struct thread *thread = this_thread;
    if (atomic_exchange(&thread->state, THREAD_STOPPED) == THREAD_RUNNING && !job.is_over)
        observe_notice((struct op){.kind = OP_THREAD_END, .thread = thread});
    if (!job.program->owns_process)
        pthread_exit(NULL);
    thread->is_parked = true;
    for (;;)
        pause();
}
