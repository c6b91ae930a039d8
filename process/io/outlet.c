#include "process/io/outlet.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/output/output_pattern.h"
#include "core/system/error_text.h"
#include "core/system/os.h"
#include "process/io/errands.h"
#include "process/join/host.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { STAGE_SIZE = 64 << 10, PATIENCE_NANOSECONDS = 1000000000, RETRY_MICROSECONDS = 200 };

enum { MEMORY_DEVICES = 1, NULL_DEVICE = 3 };

static struct outlet *jobs_own[STREAMS];
static struct outlet *_Atomic (*by_pe)[STREAMS];

static THREAD_LOCAL bool has_seized, is_inside;
static THREAD_LOCAL struct outlet *volatile locked_outlet;
static THREAD_LOCAL int own_descriptor, cancel_state;

/* A handler may never return. So inside an outlet it runs only during the write itself, where
 * outlet_abandon can put things right. */
static THREAD_LOCAL volatile bool defers_handlers, has_deferred;
static THREAD_LOCAL sigset_t deferred;

bool outlet_defers(int signal_number)
{
    if (defers_handlers)
        has_deferred = sigaddset(&deferred, signal_number) == 0;
    return defers_handlers;
}

static void allow_handlers(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    defers_handlers = false;
    if (!has_deferred)
        return;
    sigset_t due = deferred;
    sigemptyset(&deferred);
    has_deferred = false;
    pthread_sigmask(SIG_UNBLOCK, &due, NULL);
}

bool write_fully(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool outlet_is(const struct outlet *outlet, const struct stat *file)
{
    return outlet->is_open && outlet->file.device == file->st_dev &&
           outlet->file.inode == file->st_ino;
}

/* One of those that are known, if it is the same file. */
static struct outlet *outlet_at(int descriptor, struct outlet *const *known, size_t count)
{
    struct stat file = {0};
    /* Nobody sees what goes to /dev/null, and a PE may open it for itself. */
    bool is_open = fstat(descriptor, &file) == 0 &&
                   !(S_ISCHR(file.st_mode) && file.st_rdev == makedev(MEMORY_DEVICES, NULL_DEVICE));
    for (size_t index = 0; is_open && index < count; index++)
        if (known[index] && outlet_is(known[index], &file))
            return known[index];
    struct outlet *outlet = allocate(1, sizeof *outlet);
    *outlet = (struct outlet){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .descriptor = descriptor,
                              .is_open = is_open,
                              .file = {file.st_dev, file.st_ino},
                              .stage = reallocate(NULL, STAGE_SIZE, 1),
                              .open_line = NOBODY};
    return outlet;
}

static bool choose_outlet(int pe, enum stream stream, const char *pattern)
{
    if (!pattern) {
        by_pe[pe][stream] = jobs_own[stream];
        return true;
    }
    struct outlet *const known[] = {jobs_own[STREAM_OUT], jobs_own[STREAM_ERR], by_pe[0][stream],
                                    by_pe[pe][STREAM_OUT]};
    char *path = output_pattern_path(pattern, pe);
    int file = output_pattern_create(path);
    if (file < 0) {
        fprintf(stderr, "shmemu: cannot write the output to %s: %s\n", path, error_text(errno));
        free(path);
        return false;
    }
    struct outlet *outlet = outlet_at(file, known, COUNT_OF(known));
    by_pe[pe][stream] = outlet;
    if (outlet->descriptor == file && !outlet->path) {
        outlet->path = realpath(path, NULL);
        outlet->path = outlet->path ? outlet->path : format_text("%s", path);
        if (!host.terms.has_output_files) /* which hold what the wrappers have printed */
            (void)!ftruncate(file, 0);
    }
    close(file);
    free(path);
    return true;
}

/* A file of its own, which a PE's own /dev/null is not taken for. */
static struct outlet *new_sink(void)
{
    struct outlet *sink = outlet_at(memfd_create("discarded", MFD_CLOEXEC), NULL, 0);
    sink->is_given_up = true;
    return sink;
}

bool outlets_open(bool is_recorded)
{
    struct outlet *sink = NULL;
    jobs_own[STREAM_OUT] = outlet_at(STDOUT_FILENO, NULL, 0);
    jobs_own[STREAM_ERR] = outlet_at(STDERR_FILENO, jobs_own, 1);
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
    for (int pe = 0; pe < job.npes; pe++) {
        if (!choose_outlet(pe, STREAM_OUT, job.options.stdout_pattern) ||
            !choose_outlet(pe, STREAM_ERR, job.options.stderr_pattern))
            return false;
        if (is_recorded && !by_pe[pe][STREAM_OUT]->is_open)
            by_pe[pe][STREAM_OUT] = sink = sink ? sink : new_sink();
    }
    return true;
}

void outlet_adopt_pipe(enum stream stream, int pipe_end, int number)
{
    int pe = this_pe->number;
    struct outlet *const known[] = {by_pe[pe][STREAM_OUT], by_pe[pe][STREAM_ERR]};
    struct outlet *outlet = outlet_at(pipe_end, known, COUNT_OF(known));
    if (!outlet->is_relayed) {
        outlet->is_relayed = true;
        outlet->path = format_text("/proc/self/task/%d/fd/%d", this_thread->kernel_id, number);
    }
    by_pe[pe][stream] = outlet;
}

struct outlet *outlet_of(int pe, enum stream stream)
{
    return by_pe[pe][stream];
}

struct outlet *outlet_for_messages(void)
{
    return jobs_own[STREAM_ERR];
}

static void write_for_job(void *argument)
{
    struct outlet *outlet = argument;
    int file =
        outlet->path ? open(outlet->path, O_WRONLY | O_APPEND | O_CLOEXEC) : outlet->descriptor;
    if (file < 0 || !write_fully(file, outlet->stage, outlet->staged))
        outlet->error = errno;
    if (outlet->path && file >= 0)
        close(file);
}

static int find_own_descriptor(const struct outlet *outlet)
{
    struct stat file;
    for (int descriptor = STDOUT_FILENO; this_thread && descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &file) == 0 && outlet_is(outlet, &file))
            return descriptor;
    return -1;
}

static void write_staged(struct outlet *outlet)
{
    if (outlet->staged && !outlet->is_given_up) {
        int descriptor = own_descriptor < 0 ? find_own_descriptor(outlet) : own_descriptor;
        allow_handlers();
        if (descriptor < 0)
            errands_run(write_for_job, outlet);
        else if (!write_fully(descriptor, outlet->stage, outlet->staged))
            outlet->error = errno;
        defers_handlers = true;
    }
    outlet->staged = 0;
}

void outlet_put(struct outlet *outlet, const char *bytes, size_t size)
{
    while (size) {
        if (outlet->staged == STAGE_SIZE)
            write_staged(outlet);
        size_t part = MIN(size, STAGE_SIZE - outlet->staged);
        memcpy(outlet->stage + outlet->staged, bytes, part);
        outlet->staged += part;
        bytes += part;
        size -= part;
    }
}

static bool begin_entry(int descriptor)
{
    if (is_inside)
        return false;
    defers_handlers = true;
    atomic_signal_fence(memory_order_seq_cst);
    is_inside = true;
    own_descriptor = descriptor;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    return true;
}

static void end_entry(void)
{
    pthread_setcancelstate(cancel_state, NULL);
    is_inside = false;
    allow_handlers();
}

bool outlet_enter(struct outlet *outlet, int descriptor)
{
    if (!begin_entry(descriptor))
        return false;
    if (has_seized)
        return true;
    pthread_mutex_lock(&outlet->lock);
    if (job.is_over && this_thread) {
        pthread_mutex_unlock(&outlet->lock);
        thread_stop();
    }
    locked_outlet = outlet;
    return true;
}

bool outlet_try_to_enter(struct outlet *outlet)
{
    if (!begin_entry(-1))
        return false;
    bool is_locked = pthread_mutex_trylock(&outlet->lock) == 0;
    locked_outlet = is_locked ? outlet : NULL;
    if (!is_locked)
        end_entry();
    return is_locked;
}

int outlet_leave(struct outlet *outlet)
{
    write_staged(outlet);
    int error = outlet->error;
    outlet->error = 0;
    if (locked_outlet) {
        locked_outlet = NULL;
        pthread_mutex_unlock(&outlet->lock);
    }
    end_entry();
    return error;
}

bool outlet_is_entered(void)
{
    return is_inside;
}

void outlet_abandon(void)
{
    if (locked_outlet) {
        locked_outlet->staged = 0;
        outlet_leave(locked_outlet);
    }
    is_inside = false;
}

static bool can_be_written(const struct outlet *outlet)
{
    return outlet->path || poll(&(struct pollfd){outlet->descriptor, POLLOUT, 0}, 1, 0) != 0;
}

/* A slow reader such as a pager is waited for, unless the job is being killed. */
bool outlet_enter_unless_stuck(struct outlet *outlet)
{
    if (has_seized || is_inside)
        return outlet_enter(outlet, -1);
    uint64_t limit = os_nanoseconds() + PATIENCE_NANOSECONDS;
    while (!outlet_try_to_enter(outlet)) {
        struct outcome outcome = job_outcome();
        bool is_urgent = !job.is_over || outcome.signal || outcome.status == STATUS_TIMEOUT;
        if (!is_urgent && !can_be_written(outlet))
            limit = os_nanoseconds() + PATIENCE_NANOSECONDS;
        if (os_nanoseconds() > limit)
            return false;
        usleep(RETRY_MICROSECONDS);
    }
    return true;
}

void outlets_seize(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        for (enum stream stream = 0; stream < STREAMS; stream++) {
            struct outlet *outlet = by_pe[pe][stream];
            if ((pe && outlet == by_pe[0][stream]) || (stream && outlet == by_pe[pe][0]))
                continue;
            if (outlet_enter_unless_stuck(outlet))
                outlet_leave(outlet); /* whoever enters now finds the job over */
            else
                outlet->is_given_up = !can_be_written(outlet);
        }
    }
    has_seized = true;
}

bool outlets_are_seized(void)
{
    return has_seized;
}
