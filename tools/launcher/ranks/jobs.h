/* The launcher's end of the rendezvous (core/launch/messages.h): it gathers arrivals into jobs,
 * holds their descriptors until the PEs fetch them, and passes signals and statuses between the
 * host and the proxies. */
#pragma once

#include "core/options/options.h"
#include "core/output/transcript.h"
#include "tools/launcher/launcher.h"

#include <sys/types.h>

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

/* Returns the key of the ranks' tickets. The jobs' output is added to the transcript, if any. */
uint32_t jobs_open(const struct request *request, const struct options *options,
                   struct transcript *transcript);
void jobs_set_section(int rank, int section);

/* Starts one if the arrivals make one, and releases the ranks that have lingered long enough. */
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
