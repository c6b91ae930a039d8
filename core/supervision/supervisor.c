#include "core/supervision/supervisor.h"

#include "core/findings/debugger.h"
#include "core/findings/finding.h"
#include "core/findings/finding_log.h"
#include "core/job/ending.h"
#include "core/job/observer.h"
#include "core/supervision/crash.h"
#include "core/supervision/deadlock.h"
#include "core/supervision/deadlock_os.h"
#include "core/supervision/pe_locations.h"
#include "core/supervision/polls.h"
#include "core/supervision/signals.h"
#include "core/supervision/timed_sleep.h"
#include "core/system/os.h"
#include "core/waiting/wait.h"

#include <string.h>
#include <utlist.h>

enum {
    WATCH_STEP_NANOSECONDS = 50000000,
    SETTLE_STEP_NANOSECONDS = 200000,
    SETTLE_STALL_NANOSECONDS = 200000000,
    SETTLE_LIMIT_NANOSECONDS = 2000000000,
};

void supervisor_prepare(void)
{
    signals_install();
    if (!job.program->owns_process)
        kernel_disregard_present_handlers();
}

static size_t count_threads_awake(void)
{
    size_t count = 0;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread) {
        pthread_mutex_lock(&thread->sleep_lock);
        count += thread->state != THREAD_STOPPED && !thread->sleeping_in;
        pthread_mutex_unlock(&thread->sleep_lock);
    }
    pthread_mutex_unlock(&job.threads_lock);
    return count;
}

static uint64_t settle_step(void)
{
    _Atomic uint32_t never_changed = 0;
    return timed_sleep(&never_changed, 0, SETTLE_STEP_NANOSECONDS);
}

/* When all PEs fail and one of them prints why, the others must not cut it off; and those that are
 * about to make the same mistake belong in the same finding. So it waits as long as they do. */
static void settle(void)
{
    /* The scheduler bounds this itself, and not by the clock, so that the last lines replay too. */
    while (observers_are_serializing() && !signals_interruption())
        settle_step();

    size_t fewest = SIZE_MAX;
    uint64_t limit = os_nanoseconds() + SETTLE_LIMIT_NANOSECONDS, without_progress = 0;
    while (!threads_have_settled() && without_progress < SETTLE_STALL_NANOSECONDS &&
           os_nanoseconds() < limit) {
        without_progress += settle_step();
        size_t count = count_threads_awake();
        if (count < fewest) {
            fewest = count;
            without_progress = 0;
        }
    }
}

static void end_with(struct finding *finding, struct outcome outcome)
{
    debugger_show_finding(finding);
    findings_post(finding);
    job_request_end(outcome);
}

/* Returns whether it ends any wait. */
static bool grant_lenience(void)
{
    if (!job.options.check || observers_schedule() || atomic_exchange(&job.is_lenient, true))
        return false;
    bool frees_some = false;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread) {
        pthread_mutex_lock(&thread->sleep_lock);
        if (thread->sleeping_in && thread->sleeping_in->is_over(thread->sleeping_in))
            frees_some = true;
        else if (thread->sleeping_in)
            thread->sleep_left_waiting = thread->sleeps;
        pthread_mutex_unlock(&thread->sleep_lock);
    }
    pthread_mutex_unlock(&job.threads_lock);
    return frees_some;
}

/* Whether a wait of the deadlock that was reported has never ended. */
static bool is_same_deadlock(void)
{
    bool is_same = false;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread) {
        pthread_mutex_lock(&thread->sleep_lock);
        is_same |= thread->sleeping_in && thread->sleeps == thread->sleep_left_waiting;
        pthread_mutex_unlock(&thread->sleep_lock);
    }
    pthread_mutex_unlock(&job.threads_lock);
    return is_same;
}

static struct finding *deadlock_finding(void)
{
    struct finding *finding =
        finding_new(FINDING_DEADLOCK, "every PE waits for something that can no longer happen");
    if (finding_pe_locations(finding))
        finding_help(finding,
                     "a PE that has exited can end nobody's wait; look for an early return "
                     "or exit, or a call that only some PEs make");
    else
        finding_help(finding,
                     "for each wait, find the call that should end it: it is missing, goes "
                     "to another PE, or comes after its own PE's wait");
    return finding;
}

/* Returns whether the job goes on. */
static bool report_deadlock(bool *has_reported)
{
    int failing_status = job_failing_status();
    struct outcome outcome = {.status = failing_status ? failing_status : STATUS_FINDING};
    if (failing_status || (*has_reported && is_same_deadlock())) {
        job_request_end(outcome);
        return false;
    }
    struct finding *finding = deadlock_finding();
    if (!grant_lenience()) {
        end_with(finding, outcome);
        return false;
    }
    *has_reported = !finding_is_suppressed(finding);
    finding_report(finding);
    wait_wake_all();
    return true;
}

/* Returns false if the PEs have all exited meanwhile, so that there is nothing to cut short. */
static bool report_timeout(void)
{
    double seconds = job.options.timeout_seconds;
    struct finding *finding =
        finding_new(FINDING_TIMEOUT, "the job is still running after %g second%s", seconds,
                    seconds == 1 ? "" : "s");
    polls_ask();
    finding_pe_locations(finding);
    if (job_all_pes_exited()) {
        finding_free(finding);
        return false;
    }
    finding_help(finding, "if a PE polls, find the call that should end its loop; if the job is "
                          "only slow, raise --timeout");
    end_with(finding, (struct outcome){.status = STATUS_TIMEOUT});
    return true;
}

static void report_interruption(int number)
{
    char name[SIGNAL_NAME_SIZE];
    if (signals_interruption_is_handled())
        settle();
    struct finding *finding =
        finding_new(FINDING_INTERRUPTED, "the job was ended by %s%s", signal_name(number, name),
                    number == SIGINT ? " (Ctrl-C)" : "");
    polls_ask();
    finding_pe_locations(finding);
    findings_post(finding);
    job_request_end((struct outcome){.status = 128 + number, .signal = number});
}

/* Polls admit no proof of deadlock. But once a PE has failed, it is enough that each main thread is
 * stuck, or has missed a test since the last look. */
static void end_if_all_poll(void)
{
    int status = job_failing_status();
    if (!status)
        return;
    static bool did_all_poll;
    bool do_all_poll = true;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread)
        if (thread->is_main && !atomic_exchange(&thread->has_polled, false))
            do_all_poll &= thread_is_stuck(thread);
    pthread_mutex_unlock(&job.threads_lock);
    if (do_all_poll && did_all_poll)
        job_request_end((struct outcome){.status = status});
    did_all_poll = do_all_poll;
}

static bool is_ending(void)
{
    return job_end_is_requested() || job_all_pes_exited();
}

/* Returns false if it ended the job itself. */
static bool watch(void)
{
    bool has_reported = false;
    double seconds = 0, next_look = 0, limit = job.options.timeout_seconds;
    for (uint32_t seen = supervisor_wakeups; !is_ending(); seen = supervisor_wakeups) {
        if (signals_interruption()) {
            report_interruption(signals_interruption());
            return false;
        }
        if (seconds > 0 && deadlock_is_proved() && !is_ending() && !report_deadlock(&has_reported))
            return false;
        if (seconds > next_look) {
            end_if_all_poll();
            next_look = seconds + 1;
        }
        if (limit > 0 && seconds > 0 && job.options.seconds_spent + seconds >= limit)
            return !report_timeout();
        seconds += (double)timed_sleep(&supervisor_wakeups, seen, WATCH_STEP_NANOSECONDS) / 1e9;
    }
    return true;
}

void supervise(void)
{
    bool has_ended_by_itself = watch();
    if (has_ended_by_itself && !job_all_pes_exited())
        settle();
    if (crash_has_happened()) {
        job_flush_output(); /* first, in case the crash has damaged what the explanation needs */
        crashes_explain();
    } else if (job.program->owns_process) {
        findings_revise_pending(finding_move_to_users_lines);
    }
    if (job.program->owns_process || (has_ended_by_itself && !job_outcome().signal))
        return;

    /* shmemu_run goes on to collect the threads, and those of a job like this may never end. */
    job_flush_output();
    findings_print_pending();
    if (job_outcome().signal)
        die_by_signal(job_outcome().signal);
}

void supervisor_findings_printed(void)
{
    crashes_note_reported();
    if (!job.program->owns_process)
        signals_uninstall();
}
