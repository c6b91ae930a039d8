#include "process/kernel/resident.h"

#include "process/state.h"
#include "process/tasks.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

/* getrusage also serves as a clock, and a survey takes time for each thread of the job. So the next
 * comes after so many faults, or so much CPU time, in which other threads may have had theirs. */
enum { FAULTS_BETWEEN_SURVEYS = 64, MICROSECONDS_BETWEEN_SURVEYS = 1000 };

static long faults_of_thread(pid_t id)
{
    char path[sizeof "/proc/self/task/-2147483648/stat"], line[512] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *after_name = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    long minor, major;
    return after_name && sscanf(after_name, ") %*s %*s %*s %*s %*s %*s %*s %ld %*s %ld", &minor,
                                &major) == 2
               ? minor + major
               : 0;
}

/* What the job's faults do not explain has come in several pages at a time, as code and huge pages
 * do. It may be any PE's, so it counts for each. */
static void survey(struct process_pe *state, long known_faults)
{
    struct rusage all;
    getrusage(RUSAGE_SELF, &all);
    long all_faults = all.ru_minflt + all.ru_majflt, page = getpagesize() / 1024;
    if (atomic_exchange(&state->jobs_faults_at_survey, all_faults) == all_faults &&
        state->resident_peak)
        return;
    for (const struct task *task = state->tasks; task; task = task->next) {
        pid_t id = task->counted_id;
        known_faults += id && id != this_thread->kernel_id ? faults_of_thread(id) : 0;
    }
    long share = known_faults * page + MAX(all.ru_maxrss - all_faults * page, 0);
    state->resident_peak = MAX(state->resident_peak, MIN(share, all.ru_maxrss));
}

long resident_peak(long known_faults, long cpu_microseconds)
{
    static THREAD_LOCAL long faults_at_survey;
    struct process_pe *state = own_state();
    if (!state->resident_peak || known_faults - faults_at_survey >= FAULTS_BETWEEN_SURVEYS ||
        cpu_microseconds - state->time_at_survey >= MICROSECONDS_BETWEEN_SURVEYS) {
        faults_at_survey = known_faults;
        state->time_at_survey = cpu_microseconds;
        survey(state, known_faults);
    }
    return state->resident_peak;
}
