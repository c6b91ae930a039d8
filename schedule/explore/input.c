#include "schedule/explore/input.h"

#include "core/output/handover.h"
#include "core/status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Another worker may take what this one waits for. */
enum { MILLISECONDS_PER_LOOK = 10 };

static enum { INPUT_IS_SHARED, INPUT_IS_FILE, INPUT_IS_STREAM } kind;
static off_t file_start;
static int kept; /* what has come of a stream */
static struct {
    _Atomic off_t size;
    _Atomic bool has_ended;
    atomic_flag is_being_read;
} * stream;

bool input_open(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) || S_ISDIR(status.st_mode) ||
        (S_ISCHR(status.st_mode) && !isatty(STDIN_FILENO)))
        return true;
    file_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int again = S_ISREG(status.st_mode) ? open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC) : -1;
    kind = again >= 0 ? INPUT_IS_FILE : INPUT_IS_STREAM;
    if (again >= 0)
        return close(again) == 0;
    stream = mmap(NULL, sizeof *stream, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    kept = handover_file_new();
    return stream != MAP_FAILED && kept >= 0;
}

void input_close(void)
{
    if (kind == INPUT_IS_STREAM)
        close(kept);
}

struct input_feed input_begin(void)
{
    struct input_feed feed = {-1, -1, 0};
    int ends[2];
    if (kind == INPUT_IS_FILE) {
        feed.for_run = open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC);
        lseek(feed.for_run, file_start, SEEK_SET);
    } else if (kind == INPUT_IS_STREAM && pipe2(ends, O_CLOEXEC) == 0) {
        feed = (struct input_feed){ends[0], ends[1], 0};
        fcntl(feed.pipe, F_SETFL, O_NONBLOCK);
    }
    return feed;
}

/* A job in the background would be stopped for reading its terminal. */
static bool may_read(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

/* A run that got only a part would be judged on other input than the user's. */
static void keep(const char *bytes, ssize_t count)
{
    enum { MOST_KEPT = 1 << 30 };
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    if ((rlim_t)(stream->size + count) > MIN(limit.rlim_cur, MOST_KEPT) ||
        pwrite(kept, bytes, (size_t)count, stream->size) != count) {
        fputs("shmemu: --explore keeps piped input for its other runs: at most 1 GiB, within "
              "`ulimit -f` and free memory\n"
              "  help: give it a file, as in < input\n",
              stderr);
        _exit(STATUS_REFUSED);
    }
    stream->size += count;
}

static void read_more(off_t known)
{
    if (atomic_flag_test_and_set(&stream->is_being_read))
        return;
    if (stream->size == known && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0) {
        char bytes[1 << 16];
        ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count > 0)
            keep(bytes, count);
        else if (count == 0 || (errno != EINTR && errno != EAGAIN))
            stream->has_ended = true;
    }
    atomic_flag_clear(&stream->is_being_read);
}

static void send_more(struct input_feed *feed)
{
    char bytes[1 << 16];
    ssize_t count = pread(kept, bytes, sizeof bytes, feed->sent);
    count = count > 0 ? write(feed->pipe, bytes, (size_t)count) : 0;
    feed->sent += count > 0 ? count : 0;
}

void input_feed_until(struct input_feed *feed, int descriptor)
{
    for (;;) {
        bool has_ended = feed->pipe >= 0 && stream->has_ended;
        bool is_behind = feed->pipe >= 0 && feed->sent < stream->size;
        if (has_ended && !is_behind) {
            close(feed->pipe);
            feed->pipe = -1;
        }
        bool waits = feed->pipe >= 0 && !is_behind;
        struct pollfd watched[] = {{descriptor, POLLIN, 0},
                                   {is_behind ? feed->pipe : -1, POLLOUT, 0},
                                   {waits && may_read() ? STDIN_FILENO : -1, POLLIN, 0}};
        if (poll(watched, 3, waits ? MILLISECONDS_PER_LOOK : -1) < 0)
            continue;
        if (watched[0].revents)
            return;
        if (watched[1].revents)
            send_more(feed);
        if (watched[2].revents)
            read_more(feed->sent);
    }
}

void input_end(struct input_feed *feed)
{
    if (feed->for_run >= 0)
        close(feed->for_run);
    if (feed->pipe >= 0)
        close(feed->pipe);
}
