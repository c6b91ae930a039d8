/* A PE's bytes pass three stages:
 *
 *     unfinished   what it has written since its last newline, and not flushed
 *     backlog      under --ordered-output, until the PEs before it have finished
 *     outlet       the next write(2), with the tags and times put in
 *
 * Nothing is added between the bytes of two PEs unless lines are tagged, or the job has died. */
#include "process/io/output.h"

#include "core/memory.h"
#include "core/output/output_format.h"
#include "core/system/os.h"
#include "process/io/backlog.h"
#include "process/io/byte_buffer.h"
#include "process/io/comparison.h"
#include "process/io/cout.h"
#include "process/io/errands.h"
#include "process/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <time.h>

enum { LONGEST_LINE = 64 << 20, RETRY_NANOSECONDS = 1000000 };

/* One stream of one PE, under its outlet's lock. */
struct source {
    struct byte_buffer unfinished;
    _Atomic bool has_unfinished;
    _Atomic uint64_t due; /* when it has waited long enough; 0 if it does not wait */
    int error;            /* of a write that the PE has yet to hear of */
    bool is_in_line, is_finished;
    bool is_cut_off; /* the job has ended in the middle of its line */
};

static struct source (*sources)[STREAMS];
static _Atomic int lost_error;

bool output_open(void)
{
    if (!comparison_open() || !outlets_open(comparison_is_wanted()))
        return false;
    sources = allocate((size_t)job.npes, sizeof *sources);
    for (enum stream stream = 0; job.options.ordered_output && job.npes > 1 && stream < STREAMS;
         stream++)
        if (outlet_of(0, stream) == outlet_of(1, stream) && !outlet_of(0, stream)->backlog)
            outlet_of(0, stream)->backlog = backlog_new();
    if (job.options.timestamp_output)
        tzset();
    return true;
}

bool output_channel_for(int pe, const struct stat *file, struct channel *channel)
{
    *channel = (struct channel){pe, STREAM_OUT, -1};
    if (!outlet_is(outlet_of(pe, STREAM_OUT), file))
        channel->stream = STREAM_ERR;
    return outlet_is(outlet_of(pe, channel->stream), file);
}

/* Only its identity: once somebody has asked for a file's times, Linux updates them more dearly. */
static bool identify(int descriptor, struct stat *file)
{
    struct statx found;
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &found) != 0)
        return false;
    file->st_dev = makedev(found.stx_dev_major, found.stx_dev_minor);
    file->st_ino = found.stx_ino;
    return true;
}

bool output_find_channel(int descriptor, struct channel *channel)
{
    struct stat file;
    int saved_errno = errno;
    bool is_found = this_thread && identify(descriptor, &file) &&
                    output_channel_for(this_pe->number, &file, channel) && !is_in_child();
    if (is_found && descriptor == STDERR_FILENO &&
        outlet_is(outlet_of(this_pe->number, STREAM_ERR), &file))
        channel->stream = STREAM_ERR;
    channel->descriptor = descriptor;
    errno = saved_errno;
    return is_found;
}

bool output_is_at(int descriptor)
{
    return output_find_channel(descriptor, &(struct channel){0});
}

/* If both streams go to one outlet, they share the line that is under way there. */
static struct source *source_at(const struct outlet *outlet, int pe)
{
    return &sources[pe][outlet == outlet_of(pe, STREAM_OUT) ? STREAM_OUT : STREAM_ERR];
}

static bool has_labels(const struct outlet *outlet)
{
    return output_has_labels(&job.options) && !outlet->is_relayed;
}

static bool must_wait_for_turn(const struct outlet *outlet, int pe)
{
    return outlet->backlog && pe > outlet->turn;
}

static void end_open_line(struct outlet *outlet)
{
    if (outlet->open_line == NOBODY)
        return;
    outlet_put(outlet, "\n", 1);
    source_at(outlet, outlet->open_line)->is_in_line = false;
    outlet->open_line = NOBODY;
}

/* What a PE has never flushed gets a line of its own. */
static void cut_off(struct outlet *outlet, int pe)
{
    if (outlet->open_line != pe)
        end_open_line(outlet);
    source_at(outlet, pe)->is_cut_off = true;
}

static void put(struct outlet *outlet, int pe, const char *bytes, size_t size)
{
    source_at(outlet, pe)->is_in_line = bytes[size - 1] != '\n';
    if (must_wait_for_turn(outlet, pe)) {
        backlog_add(outlet->backlog, pe, bytes, size);
        return;
    }
    outlet_put(outlet, bytes, size);
    outlet->open_line = bytes[size - 1] == '\n' ? NOBODY : pe;
}

static void put_label(struct outlet *outlet, int pe)
{
    char label[OUTPUT_LABEL_SIZE];
    put(outlet, pe, label, output_label(label, &job.options, pe));
}

static void pass_on(struct outlet *outlet, int pe, const char *bytes, size_t size)
{
    if (size && has_labels(outlet) && outlet->open_line != pe && !must_wait_for_turn(outlet, pe))
        end_open_line(outlet);
    for (size_t part; size; bytes += part, size -= part) {
        const char *newline = has_labels(outlet) ? memchr(bytes, '\n', size) : NULL;
        part = newline ? (size_t)(newline + 1 - bytes) : size;
        if (has_labels(outlet) && !source_at(outlet, pe)->is_in_line)
            put_label(outlet, pe);
        put(outlet, pe, bytes, part);
    }
}

static void set_due(int pe, enum stream stream, uint64_t due)
{
    if (!atomic_exchange(&sources[pe][stream].due, due) == !due)
        return;
    pe_set_holds_output(&job.pes[pe], sources[pe][STREAM_OUT].due || sources[pe][STREAM_ERR].due);
    if (due)
        errands_note_waiting_line();
}

static void pass_on_unfinished(struct outlet *outlet, int pe, enum stream stream)
{
    struct source *source = &sources[pe][stream];
    pass_on(outlet, pe, source->unfinished.start, source->unfinished.size);
    source->unfinished.size = 0;
    source->has_unfinished = false;
    set_due(pe, stream, 0);
}

/* Inside the outlet, which it leaves. If std::cout has more in its buffer, it has not flushed. */
static void release_inside(struct outlet *outlet, int pe, enum stream stream)
{
    struct source *source = &sources[pe][stream];
    if (source->due && stream == STREAM_OUT && cout_pending(pe).size)
        set_due(pe, stream, 0);
    if (source->due)
        pass_on_unfinished(outlet, pe, stream);
    int error = outlet_leave(outlet);
    source->error = error ? error : source->error;
}

static void release(int pe, enum stream stream)
{
    if (sources[pe][stream].due && outlet_enter(outlet_of(pe, stream), -1))
        release_inside(outlet_of(pe, stream), pe, stream);
}

void output_release(void)
{
    int saved_errno = errno;
    for (enum stream stream = 0; stream < STREAMS && is_in_pe(); stream++)
        release(this_pe->number, stream);
    errno = saved_errno;
}

/* The holder of an outlet may be waiting for this thread. */
uint64_t output_release_overdue(void)
{
    uint64_t now = os_nanoseconds(), pause = OS_FOREVER;
    for (int pe = 0; pe < job.npes && !job.is_over; pe++) {
        for (enum stream stream = 0; stream < STREAMS; stream++) {
            uint64_t due = sources[pe][stream].due;
            struct outlet *outlet = outlet_of(pe, stream);
            if (due && due <= now && outlet_try_to_enter(outlet)) {
                if (sources[pe][stream].due == due && !job.is_over)
                    release_inside(outlet, pe, stream);
                else
                    outlet_leave(outlet);
            }
            if (sources[pe][stream].due)
                pause = MIN(pause, due > now ? due - now : RETRY_NANOSECONDS);
        }
    }
    return pause;
}

bool output_holds(enum stream stream)
{
    return this_thread && sources[this_pe->number][stream].has_unfinished;
}

static void take(struct outlet *outlet, struct channel channel, const char *bytes, size_t size,
                 size_t ready, enum tail tail)
{
    struct source *source = &sources[channel.pe][channel.stream];
    bool may_mix = job.npes > 1 && !outlet->backlog && !outlet->is_relayed;
    if (outlets_are_seized() && size)
        cut_off(outlet, channel.pe);
    if (!may_mix || tail == TAIL_FLUSHED || outlets_are_seized() ||
        source->unfinished.size + (size - ready) > LONGEST_LINE)
        ready = size;
    if (ready || tail == TAIL_FLUSHED) {
        pass_on_unfinished(outlet, channel.pe, channel.stream);
        pass_on(outlet, channel.pe, bytes, ready);
    }
    byte_buffer_append(&source->unfinished, bytes + ready, size - ready);
    source->has_unfinished = source->unfinished.size;
    if (source->has_unfinished && (tail == TAIL_HELD || !source->due))
        set_due(channel.pe, channel.stream,
                tail == TAIL_HELD ? 0 : os_nanoseconds() + OUTPUT_LINE_WAIT_NANOSECONDS);
}

bool output_write(struct channel channel, const char *bytes, size_t size, enum tail tail)
{
    /* A bad pointer is to crash here, before the lock is taken. */
    const char *newline = size ? memrchr(bytes, '\n', size) : NULL;
    struct outlet *outlet = outlet_of(channel.pe, channel.stream);
    int saved_errno = errno;
    release(channel.pe, channel.stream == STREAM_OUT ? STREAM_ERR : STREAM_OUT);
    if (!outlet_enter(outlet, channel.descriptor))
        return write_fully(channel.descriptor, bytes, size);
    if (channel.stream == STREAM_OUT)
        comparison_record(channel.pe, bytes, size, tail != TAIL_HELD);
    take(outlet, channel, bytes, size, newline ? (size_t)(newline + 1 - bytes) : 0, tail);
    int earlier_error = sources[channel.pe][channel.stream].error;
    sources[channel.pe][channel.stream].error = 0;
    bool is_held = must_wait_for_turn(outlet, channel.pe);
    int error = outlet_leave(outlet);
    if (is_held && this_thread)
        backlog_refuse_if_full(outlet->backlog);
    errno = error ? error : earlier_error ? earlier_error : saved_errno;
    return !error && !earlier_error;
}

/* Returns whether it has put anything. */
static bool pass_turn_on(struct outlet *outlet)
{
    bool has_put = false;
    while (outlet->turn + 1 < job.npes && source_at(outlet, outlet->turn)->is_finished) {
        int pe = ++outlet->turn;
        if (!backlog_holds(outlet->backlog, pe))
            continue;
        if (outlet->open_line != NOBODY &&
            (has_labels(outlet) || source_at(outlet, outlet->open_line)->is_cut_off))
            end_open_line(outlet);
        backlog_put(outlet->backlog, pe, outlet);
        outlet->open_line = source_at(outlet, pe)->is_in_line ? pe : NOBODY;
        has_put = true;
    }
    return has_put;
}

void output_finish_pe(int pe)
{
    for (enum stream stream = 0; stream < STREAMS; stream++) {
        struct outlet *outlet = outlet_of(pe, stream);
        if (!outlet_enter(outlet, -1))
            continue;
        if (outlets_are_seized() && sources[pe][stream].has_unfinished)
            cut_off(outlet, pe);
        pass_on_unfinished(outlet, pe, stream);
        sources[pe][stream].is_finished = true;
        bool has_put_others = outlet->backlog && pass_turn_on(outlet);
        int error = outlet_leave(outlet);
        if (error && error != EPIPE && has_put_others)
            lost_error = error;
    }
}

void output_end_line(void)
{
    struct outlet *outlet = sources && !is_in_child() ? outlet_for_messages() : NULL;
    if (outlet && outlet_enter_unless_stuck(outlet)) {
        end_open_line(outlet);
        outlet_leave(outlet);
    }
}

int output_lost_error(void)
{
    return lost_error;
}
