#include "trace/trace.h"

#include "core/output/output_file.h"
#include "core/system/plugin.h"
#include "trace/critical/attendance.h"
#include "trace/critical/sites.h"
#include "trace/profile_builder.h"
#include "trace/recorder.h"
#include "trace/stats.h"
#include "trace/touched.h"
#include "trace/writers/writers.h"

#include <signal.h>

static struct output_file trace_file, report_file;
static const struct writers *writers;
static struct moment start;

static bool open_files(void)
{
    if (!output_file_open(&trace_file, "trace", job.options.trace_path) ||
        !output_file_open(&report_file, "report", job.options.report_path))
        return false;
    if (output_files_are_same(&trace_file, &report_file)) {
        fprintf(stderr, "shmemu: the trace and the report cannot both go to %s\n", trace_file.path);
        return false;
    }
    if (!trace_file.path && !report_file.path)
        return true;
    writers = plugin_load("writers", "shmemu_writers");
    return writers;
}

static void close_files(void)
{
    output_file_close(&trace_file);
    output_file_close(&report_file);
}

static bool open_trace(void)
{
    if (!open_files()) {
        close_files();
        return false;
    }
    touched_open();
    lanes_open();
    boards_open();
    start = moment_now();
    return true;
}

static void print_trace(FILE *out, const void *profile)
{
    writers->write_trace(out, profile);
}

static void print_report(FILE *out, const void *profile)
{
    writers->write_report(out, profile);
}

static void write_outputs(const struct profile *profile)
{
    if (job.options.stats && (profile->totals.calls || profile->outcome.status != STATUS_REFUSED))
        stats_print(stderr, profile);
    if (trace_file.path && !output_file_write(&trace_file, print_trace, profile))
        job_note_status(STATUS_REFUSED);
    if (report_file.path && !output_file_write(&report_file, print_report, profile))
        job_note_status(STATUS_REFUSED);
}

/* A write past `ulimit -f` or into a closed pipe then fails with an error that can be told, and the
 * other outputs are still written. Both signals go to the thread that wrote. */
static void write_without_signals(const struct profile *profile)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    write_outputs(profile);
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void close_trace(struct outcome outcome)
{
    struct profile *profile = profile_create(start, outcome);
    write_without_signals(profile);
    close_files();
    profile_destroy(profile);
    if (!job.program->owns_process) {
        lanes_destroy();
        touched_destroy();
        boards_destroy();
        attendance_destroy();
        sites_destroy();
    }
}

const struct observer trace_observer = {open_trace, recorder_wrap, close_trace, NULL, NULL};
