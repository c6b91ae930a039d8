#include "tools/launcher/ranks/jobs.h"

#include "core/output/handover.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/ranks/descendants.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

/* So long a rank whose PE has exited waits for the job's end, if it has a use for that: the host's
 * parent, so that `time` counts the job; and one that has failed, for the job's status. */
static const double lingering_time = 1;

struct job_history job_history;

static const struct options *options;
static struct transcript *transcript;
static struct joined_job *jobs;
static struct release *releases;
static pid_t orphaned_host; /* the latest whose parent was released before it */

#define LOST ((struct outcome){.status = EXIT_FAILURE})

void jobs_open(const struct options *given_options, struct transcript *given_transcript)
{
    options = given_options;
    transcript = given_transcript;
    releases = allocate((size_t)options->npes, sizeof *releases);
}

struct joined_job *job_new(struct arrival *const *members)
{
    size_t npes = (size_t)options->npes;
    struct joined_job *job = allocate(1, sizeof *job);
    *job = (struct joined_job){.number = ++job_history.count,
                               .members = allocate(npes, sizeof(struct arrival *)),
                               .has_started = allocate(npes, sizeof *job->has_started),
                               .lingers = allocate(npes, sizeof *job->lingers),
                               .outcomes = allocate(npes, sizeof *job->outcomes),
                               .start = events_now(),
                               .transcript_file = transcript ? handover_file_new() : -1};
    LL_PREPEND(jobs, job);
    for (size_t rank = 0; rank < npes; rank++) {
        arrivals_remove(job->members[rank] = members[rank]);
        members[rank]->job = job;
    }
    return job;
}

struct joined_job *jobs_find(int number)
{
    struct joined_job *job;
    LL_SEARCH_SCALAR(jobs, job, number, number);
    return job;
}

struct joined_job *jobs_find_debugged(pid_t process)
{
    struct joined_job *job;
    LL_FOREACH(jobs, job)
        if (job->debugger && descends_from(process, job->debugger))
            break;
    return job;
}

static void note_mishap(const char *text)
{
    job_history.mishap = job_history.mishap ? job_history.mishap : text;
}

void jobs_note_shortage(void)
{
    note_mishap("the launcher has run out of descriptors for the PEs' processes; the limit is "
                "`ulimit -Hn`");
}

static void release(struct joined_job *job, int rank, struct outcome outcome)
{
    struct arrival *member = job->members[rank];
    if (!member)
        return;
    releases[rank] = (struct release){outcome, job->ending.outcome};
    packet_close_descriptors(&member->packet);
    packet_send_plain(member->watch.descriptor,
                      job->is_finished ? MESSAGE_RELEASE : MESSAGE_EARLY_RELEASE, &outcome,
                      sizeof outcome);
    job->members[rank] = NULL;
    if (member != job->host)
        arrival_free(member);
}

static void expect_loss(struct joined_job *job, struct outcome outcome)
{
    job->ending = (struct job_ending){outcome, true, false};
    for (int rank = 0; rank < options->npes; rank++)
        job->outcomes[rank] = outcome;
}

/* What went through the ranks' pipes is in the transcript already. */
static void collect_transcript(int file)
{
    struct transcript *printed = relay_keeps_pipes() ? NULL : transcript_read(file);
    if (printed)
        transcript_append(transcript, printed);
    transcript_free(printed);
    close(file);
}

void job_finish(struct joined_job *job, bool is_explained)
{
    job->is_finished = true;
    if (transcript) {
        collect_transcript(job->transcript_file);
        job_history.has_compared_output |= job->ending.has_compared_output;
    }
    if (options->explore || job->debugger)
        job_history.seconds_unlimited += events_now() - job->start;
    if (job->ending.is_cut_short && !has_failed(job_history.failure)) {
        job_history.failure = job->ending.outcome;
        job_history.is_failure_explained = is_explained;
    }
    if (job->forks_host && job->host) {
        struct outcome own = job->outcomes[job->host_rank];
        if (!job->members[job->host_rank]) {
            orphaned_host = job->host->process;
            own = job->ending.is_cut_short ? own : (struct outcome){0};
        }
        packet_send_plain(job->host->watch.descriptor, MESSAGE_RELEASE, &own, sizeof own);
    }
    for (int rank = 0; rank < options->npes; rank++)
        release(job, rank, job->outcomes[rank]);
}

static void job_free(struct joined_job *job)
{
    LL_DELETE(jobs, job);
    if (job->lifeline)
        close(job->lifeline);
    free(job->members);
    free(job->lingers);
    free(job->has_started);
    free(job->outcomes);
    free(job);
}

/* A host says nothing if it is killed, if a sanitizer ends it, or if its only PE calls exec. */
static void lose_host(struct joined_job *job)
{
    job->host = NULL;
    if (job->debugger)
        return;
    if (!job->is_finished) {
        if (!job->forks_host)
            job->members[job->host_rank] = NULL;
        expect_loss(job, options->npes > 1 ? LOST : (struct outcome){0});
        job_finish(job, false);
        releases[job->host_rank] = (struct release){0};
    }
    job_free(job);
}

void jobs_lose(struct arrival *arrival)
{
    struct joined_job *job = arrival->job;
    int rank = arrival->record.facts.rank;
    if (job && job->host == arrival) {
        lose_host(job);
    } else if (job) {
        job->members[rank] = NULL;
        job_history.has_killed_proxy |= !job_history.mishap;
        note_mishap(format_text("the process that stood for PE %d was killed", rank));
    } else if (arrival->has_arrived) {
        arrivals_remove(arrival);
    }
    arrival_free(arrival);
}

void job_start_over(struct joined_job *job)
{
    if (job->host)
        jobs_lose(job->host);
    expect_loss(job, LOST);
}

static void end_lingering(struct joined_job *job)
{
    if (job->lingering_end <= 0 || !events_time_has_come(job->lingering_end))
        return;
    job->lingering_end = 0;
    for (int rank = 0; rank < options->npes; rank++)
        if (job->lingers[rank])
            release(job, rank, job->outcomes[rank]);
}

void jobs_review(void)
{
    struct joined_job *job;
    LL_FOREACH(jobs, job)
        end_lingering(job);
}

void job_note_exit_of_pe(struct joined_job *job, struct pe_address address)
{
    struct outcome outcome = job->outcomes[address.rank] =
        (struct outcome){.status = address.status};
    if (!has_failed(job->ending.outcome))
        job->ending.outcome = outcome;
    job->lingers[address.rank] = address.status || address.rank == job->host_rank;
    if (!job->lingers[address.rank])
        release(job, address.rank, outcome);
    else if (job->lingering_end <= 0)
        job->lingering_end = events_now() + lingering_time;
}

void jobs_note_exit(pid_t process, struct outcome outcome)
{
    if (process == orphaned_host) { /* in which a sanitizer may have found a leak */
        orphaned_host = 0;
        job_history.is_failure_explained |= !has_failed(job_history.failure);
        job_history.failure = has_failed(job_history.failure) ? job_history.failure : outcome;
    }
    struct joined_job *job;
    LL_SEARCH_SCALAR(jobs, job, debugger, process);
    if (!job)
        return;
    if (job->host)
        jobs_lose(job->host);
    job_finish(job, true);
    job_free(job);
}

bool jobs_are_running(void)
{
    struct joined_job *job;
    LL_SEARCH_SCALAR(jobs, job, is_finished, false);
    return job;
}

bool jobs_have_host(void)
{
    return jobs;
}

void jobs_kill_hosts(void)
{
    const struct joined_job *job;
    LL_FOREACH(jobs, job)
        if (job->host)
            kill(job->host->process, SIGKILL);
}

struct release jobs_last_release(int rank)
{
    return releases[rank];
}
