/* An unfinished line waits a moment for its end. Then it is shown, since it may be a prompt, and
 * the other ranks' lines wait for it in their turn, up to some seconds. As in a job, nothing is
 * added between the bytes of two ranks unless lines are tagged. */
#include "tools/launcher/ranks/relay.h"

#include "core/launch/rank_record.h"
#include "core/output/output_format.h"
#include "core/system/error_text.h"
#include "tools/launcher/ranks/descendants.h"
#include "tools/launcher/ranks/sinks.h"
#include "tools/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

enum { CHUNK = 1 << 16, BACKPRESSURE = 1 << 20 };
static const double moment = OUTPUT_LINE_WAIT_NANOSECONDS / 1e9, patience = 5;

/* One pipe. A rank whose two streams go to one sink has only one, which keeps their order. */
struct source {
    struct watch watch;
    int rank;
    bool is_recorded, is_in_line, is_waiting;
    struct stat file;
    struct sink *sink;
    struct byte_queue held;
    size_t whole_lines; /* so many bytes of those end with a newline */
    double held_since;
    struct source *next, *prev, *next_waiting, *prev_waiting;
};

static const struct options *options;
static struct transcript *transcript;
static struct source *(*sources)[2];
static struct sink *own_sinks[2];
static size_t held_in_all;
static bool is_closed;

/* By stream: what the launcher and its jobs print, until the ranks' output is out. */
static struct deferred {
    int file;
    off_t done;
} deferred[2] = {{.file = -1}, {.file = -1}};

/* One rank can then have the terminal itself. */
static bool is_needless(void)
{
    return options->npes == 1 && !output_has_labels(options) && !transcript &&
           !options->stdout_pattern && !options->stderr_pattern;
}

bool relay_keeps_pipes(void)
{
    return options->ordered_output && options->npes > 1;
}

static void defer(int stream)
{
    deferred[stream].file = memfd_create("deferred", MFD_CLOEXEC);
    fcntl(deferred[stream].file, F_SETFL, O_APPEND);
}

void relay_open(const struct options *given_options, struct transcript *given_transcript)
{
    options = given_options;
    transcript = given_transcript;
    sources = allocate((size_t)options->npes, sizeof *sources);
    own_sinks[0] = sink_for_stream(STDOUT_FILENO);
    own_sinks[1] = sink_for_stream(STDERR_FILENO);
    if (relay_keeps_pipes())
        defer(1);
    /* A search itself prints the output of a failure that it cannot repeat. */
    if (relay_keeps_pipes() && options->explore)
        defer(0);
}

static void give_up_line(struct sink *sink, bool adds_newline)
{
    if (!sink->open_line)
        return;
    if (adds_newline)
        sink_write(sink, "\n", 1);
    if (!byte_queue_size(&sink->open_line->held))
        sink->open_line->is_in_line = false;
    sink->open_line = NULL;
}

static void pass_on(struct source *source, size_t size)
{
    struct sink *sink = source->sink;
    if (!size)
        return;
    const char *bytes = source->held.bytes + source->held.start;
    if (sink->open_line != source)
        give_up_line(sink, output_has_labels(options));
    sink_write(sink, bytes, size);
    sink->open_line = bytes[size - 1] == '\n' ? NULL : source;
    byte_queue_drop(&source->held, size);
    source->whole_lines = 0;
    source->held_since = events_now();
    held_in_all -= size;
}

static bool may_pass_on(const struct source *source)
{
    const struct source *owner = source->sink->open_line;
    if (options->ordered_output)
        return source->sink->turn == source;
    return !owner || owner == source || owner->watch.descriptor < 0 ||
           events_time_has_come(source->held_since + patience);
}

static void set_waiting(struct source *source, bool is_waiting)
{
    if (is_waiting && !source->is_waiting)
        DL_APPEND2(source->sink->waiting, source, prev_waiting, next_waiting);
    else if (!is_waiting && source->is_waiting)
        DL_DELETE2(source->sink->waiting, source, prev_waiting, next_waiting);
    source->is_waiting = is_waiting;
}

static void serve(struct source *source)
{
    struct sink *sink = source->sink;
    if (sink->error) /* the rank then meets a broken pipe */
        watch_close(&source->watch);
    bool is_open = source->watch.descriptor >= 0;
    if (byte_queue_size(&source->held) && may_pass_on(source)) {
        pass_on(source, source->whole_lines);
        size_t rest = byte_queue_size(&source->held);
        if (rest && (!is_open || sink->open_line == source || rest > BACKPRESSURE ||
                     options->ordered_output || events_time_has_come(source->held_since + moment)))
            pass_on(source, rest);
    }
    bool is_held_up = !options->ordered_output && byte_queue_size(&source->held) > BACKPRESSURE;
    bool must_pause = is_open && (byte_queue_size(&sink->queue) > BACKPRESSURE || is_held_up);
    if (must_pause)
        watch_stop(&source->watch);
    else if (is_open)
        watch_start(&source->watch, EPOLLIN);
    set_waiting(source, must_pause || (byte_queue_size(&source->held) && !options->ordered_output));
}

static void hold(struct source *source, const char *bytes, size_t size)
{
    if (!byte_queue_size(&source->held))
        source->held_since = events_now();
    byte_queue_add(&source->held, bytes, size);
    held_in_all += size;
    const char *newline = memrchr(bytes, '\n', size);
    if (newline)
        source->whole_lines = byte_queue_size(&source->held) - (size_t)(bytes + size - newline - 1);
}

static void take(struct source *source, const char *bytes, size_t size)
{
    if (source->is_recorded)
        transcript_add(transcript,
                       (struct passage){source->rank, (unsigned)source->rank, true, bytes, size});
    for (size_t part; size; bytes += part, size -= part) {
        const char *newline = output_has_labels(options) ? memchr(bytes, '\n', size) : NULL;
        char label[OUTPUT_LABEL_SIZE];
        part = newline ? (size_t)(newline + 1 - bytes) : size;
        if (output_has_labels(options) && !source->is_in_line)
            hold(source, label, output_label(label, options, source->rank));
        hold(source, bytes, part);
        source->is_in_line = bytes[part - 1] != '\n';
    }
}

static size_t read_once(struct source *source)
{
    char bytes[CHUNK];
    ssize_t size = read(source->watch.descriptor, bytes, sizeof bytes);
    if (size == 0)
        watch_close(&source->watch);
    if (size <= 0)
        return 0;
    take(source, bytes, (size_t)size);
    return (size_t)size;
}

static void handle(struct watch *watch)
{
    read_once((struct source *)watch);
    serve((struct source *)watch);
}

static struct source *new_source(int rank, struct sink *sink, int *write_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct source *source = allocate(1, sizeof *source);
    *source = (struct source){{ends[0], handle, false}, rank, .sink = sink};
    fstat(ends[0], &source->file);
    DL_APPEND(sink->sources, source);
    sink->turn = sink->sources;
    watch_start(&source->watch, EPOLLIN);
    *write_end = ends[1];
    return source;
}

bool relay_connect(int rank, int streams[2])
{
    const char *patterns[] = {options->stdout_pattern, options->stderr_pattern};
    struct source **own = sources[rank];
    for (int stream = 0; stream < 2; stream++) {
        streams[stream] = STDOUT_FILENO + stream;
        if (is_needless())
            continue;
        struct sink *sink =
            patterns[stream] ? sink_for_pattern(patterns[stream], rank) : own_sinks[stream];
        if (stream && sink == own[0]->sink && !transcript) {
            own[1] = own[0];
            streams[1] = streams[0];
        } else if (!(own[stream] = new_source(rank, sink, &streams[stream]))) {
            return false;
        }
        own[0]->is_recorded = transcript;
    }
    return true;
}

void relay_let_go(const int streams[2])
{
    if (is_needless())
        return;
    close(streams[0]);
    if (streams[1] != streams[0])
        close(streams[1]);
}

int relay_origin(int rank, int descriptor, int number)
{
    struct stat file;
    if (number == STDIN_FILENO || fstat(descriptor, &file) != 0 ||
        (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return ORIGIN_WRAPPER;
    bool is_given[2];
    for (int stream = 0; stream < 2; stream++) {
        const struct stat *given =
            is_needless() ? &own_sinks[stream]->file : &sources[rank][stream]->file;
        is_given[stream] = given->st_dev == file.st_dev && given->st_ino == file.st_ino;
    }
    return is_given[1] && (!is_given[0] || number == STDERR_FILENO) ? ORIGIN_STDERR
           : is_given[0]                                            ? ORIGIN_STDOUT
                                                                    : ORIGIN_WRAPPER;
}

bool relay_is_open(int rank)
{
    return is_needless() || sources[rank][0]->watch.descriptor >= 0 ||
           sources[rank][1]->watch.descriptor >= 0;
}

/* /dev/null tells nothing, since that is where a daemon's output goes. */
static bool has_direct_writer(const struct sink *sink)
{
    if (S_ISCHR(sink->file.st_mode) && !isatty(sink->watch.descriptor))
        return false;
    char *writer = descendants_name_one(&sink->file);
    bool has_writer = writer;
    free(writer);
    return has_writer;
}

bool relay_has_writers(void)
{
    if (is_needless())
        return has_direct_writer(own_sinks[0]) || has_direct_writer(own_sinks[1]);
    for (int rank = 0; rank < options->npes; rank++)
        if (relay_is_open(rank))
            return true;
    return false;
}

static void review_sink(struct sink *sink)
{
    struct source *source, *next;
    for (; options->ordered_output && sink->turn; sink->turn = sink->turn->next) {
        serve(sink->turn);
        if (sink->turn->watch.descriptor >= 0)
            break;
    }
    DL_FOREACH_SAFE2(sink->waiting, source, next, next_waiting)
    serve(source);
}

const char *relay_review(void)
{
    static bool has_told_of_error, has_told_of_limit;
    struct sink *sink;
    LL_FOREACH(sinks, sink) {
        if (!is_closed)
            review_sink(sink);
        if (sink->error && sink->error != EPIPE && sink->sources && !has_told_of_error) {
            has_told_of_error = true;
            return format_text("cannot write the PEs' output: %s", error_text(sink->error));
        }
    }
    if (held_in_all <= OUTPUT_MOST_HELD || !options->ordered_output || has_told_of_limit)
        return NULL;
    has_told_of_limit = true;
    return OUTPUT_HELD_TOO_MUCH;
}

/* A process that prints without end must not keep the launcher here. */
static void read_present_bytes(struct source *source)
{
    int present = 0;
    if (source->watch.descriptor < 0 || ioctl(source->watch.descriptor, FIONREAD, &present) != 0)
        return;
    for (size_t done = 0, size = 1; size && done <= (size_t)present; done += size)
        size = read_once(source);
}

static void catch_up(void)
{
    struct sink *sink;
    struct source *source;
    LL_FOREACH(sinks, sink) {
        DL_FOREACH(sink->sources, source) {
            read_present_bytes(source);
            serve(source);
        }
        review_sink(sink);
        DL_FOREACH(sink->sources, source)
            if (!options->ordered_output)
                pass_on(source, byte_queue_size(&source->held));
    }
}

void relay_make_way(void)
{
    struct sink *sink;
    catch_up();
    LL_FOREACH(sinks, sink)
        if (!relay_keeps_pipes())
            give_up_line(sink, output_has_labels(options));
}

static void write_apart(struct sink *sink, const char *bytes, size_t size)
{
    give_up_line(sink, true);
    sink_write(sink, bytes, size);
}

static void write_deferred(int stream)
{
    char bytes[CHUNK];
    struct deferred *own = &deferred[stream];
    for (ssize_t size;
         own->file >= 0 && (size = pread(own->file, bytes, sizeof bytes, own->done)) > 0;
         own->done += size)
        write_apart(own_sinks[stream], bytes, (size_t)size);
}

void relay_start_over(void)
{
    struct sink *sink;
    struct source *source;
    catch_up();
    LL_FOREACH(sinks, sink)
        DL_FOREACH(sink->sources, source)
            pass_on(source, byte_queue_size(&source->held));
    write_deferred(0);
    write_deferred(1);
}

void relay_close(void)
{
    struct sink *sink;
    struct source *source;
    relay_start_over();
    LL_FOREACH(sinks, sink)
        DL_FOREACH(sink->sources, source)
            watch_close(&source->watch);
    is_closed = true;
}

bool relay_is_idle(void)
{
    struct sink *sink;
    LL_FOREACH(sinks, sink)
        if (byte_queue_size(&sink->queue))
            return false;
    return true;
}

void relay_say_now(const char *text)
{
    if (!is_closed)
        catch_up();
    char *line = format_text("shmemu: %s\n", text);
    write_apart(own_sinks[1], line, strlen(line));
    free(line);
}

void relay_say(const char *text)
{
    if (deferred[1].file < 0 || is_closed)
        relay_say_now(text);
    else
        dprintf(deferred[1].file, "shmemu: %s\n", text);
}

int relay_job_stream(int number)
{
    int file = deferred[number - STDOUT_FILENO].file;
    return file < 0 ? number : file;
}
