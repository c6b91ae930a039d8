/* The life of a job that ranks have joined: when each rank is released and with what outcome, and
 * what becomes of it when one of its processes is lost. */
#pragma once

#include "core/launch/messages.h"
#include "core/options/options.h"
#include "core/output/transcript.h"
#include "tools/launcher/ranks/arrivals.h"

#include <sys/types.h>

struct joined_job {
    int number, host_rank;
    struct arrival **members; /* by rank; NULL once it has been released */
    bool *has_started;        /* by rank: its PE is ready for signals */
    struct arrival *host;     /* NULL until it is forked or gdb has run it, and once it has gone */
    bool forks_host, is_finished;
    bool *lingers;        /* by rank */
    double lingering_end; /* 0 while none does */
    int lifeline, early_signal;
    pid_t debugger;
    pid_t shown_run; /* the latest process whose PEs' output is shown */
    struct job_ending ending;
    struct outcome *outcomes;
    double start;
    int transcript_file;
    struct joined_job *next;
};

/* What the jobs so far have come to. */
struct job_history {
    int count;
    struct outcome failure; /* of the first that was cut short */
    bool is_failure_explained;
    bool has_compared_output;
    double seconds_unlimited; /* which --timeout does not count: in searches and in gdb */
    bool has_killed_proxy;
    const char *mishap; /* for which the launch must end, or NULL */
};
extern struct job_history job_history;

/* The jobs' output is added to the transcript, if any. */
void jobs_open(const struct options *options, struct transcript *transcript);

/* Of one arrival for each rank, which then wait no more. It has no host yet. */
struct joined_job *job_new(struct arrival *const *members);
void job_note_exit_of_pe(struct joined_job *job, struct pe_address address);
/* Its gdb runs it again. */
void job_start_over(struct joined_job *job);
/* Releases every rank. The job stays until its host has gone. */
void job_finish(struct joined_job *job, bool is_explained);

/* Each returns NULL if there is none. The second finds that whose gdb has started the process. */
struct joined_job *jobs_find(int number);
struct joined_job *jobs_find_debugged(pid_t process);

/* For any connection that has ended, in a job or not. It is freed. */
void jobs_lose(struct arrival *arrival);
/* Of descriptors. */
void jobs_note_shortage(void);

/* Releases the ranks that have lingered long enough. */
void jobs_review(void);
/* For each child that has ended: it may have been a job's gdb, or its host. */
void jobs_note_exit(pid_t process, struct outcome outcome);

/* Whether some job's PEs may still run; and whether some host is still there, if only to end. */
bool jobs_are_running(void);
bool jobs_have_host(void);
void jobs_kill_hosts(void);

/* How the rank's latest job has told it to end, and that job's own outcome. */
struct release {
    struct outcome own, of_job;
};
struct release jobs_last_release(int rank);
