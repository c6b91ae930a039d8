#include "process/io/streams.h"

#include "core/job/ending.h"
#include "core/system/error_text.h"
#include "process/io/cout.h"
#include "process/io/errands.h"
#include "process/io/output.h"
#include "process/io/python.h"
#include "process/join/join.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <sys/uio.h>

struct message {
    const char *bytes;
    size_t size;
};

static void write_message(void *argument)
{
    const struct message *message = argument;
    write_fully(STDERR_FILENO, message->bytes, message->size);
}

static ssize_t write_runtime_errors(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    errands_run(write_message, &(struct message){bytes, size});
    return (ssize_t)size;
}

static ssize_t own_write(int descriptor, const void *bytes, size_t size);

static ssize_t write_runtime_output(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    return own_write(STDOUT_FILENO, bytes, size) < 0 ? 0 : (ssize_t)size;
}

static void replace_runtime_stream(FILE **variable, cookie_write_function_t *writer)
{
    FILE *file = fopencookie(NULL, "w", (cookie_io_functions_t){.write = writer});
    if (!file)
        job_refuse("out of memory; the limits are `ulimit -v` and `ulimit -d`");
    setvbuf(file, NULL, _IONBF, 0);
    *variable = file;
}

void streams_prepare(void)
{
    cout_prepare();
    replace_runtime_stream(&stdout, write_runtime_output);
    replace_runtime_stream(&stderr, write_runtime_errors);
}

static void redirect(int descriptor, const char *path, int flags)
{
    close(descriptor);
    int opened = open(path, flags);
    if (opened < 0 || (opened != descriptor && (dup2(opened, descriptor) < 0 || close(opened))))
        job_refuse("PE %d cannot open %s: %s", this_pe->number, path, error_text(errno));
}

void streams_connect(void)
{
    if (this_pe->number && !join_record(this_pe->number))
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    for (enum stream stream = 0; stream < STREAMS; stream++) {
        const struct outlet *outlet = outlet_of(this_pe->number, stream);
        int descriptor = STDOUT_FILENO + (int)stream;
        if (outlet->path)
            redirect(descriptor, outlet->path, O_WRONLY | O_APPEND);
        else if (outlet->is_given_up ||
                 (stream == STREAM_OUT ? job.options.stdout_pattern : job.options.stderr_pattern))
            dup2(outlet->descriptor, descriptor);
    }
}

void streams_open(void)
{
    /* As on a terminal, which is what a cluster's launcher gives each process. */
    OWN_LIBC(setvbuf)(*OWN_LIBC(stdout), NULL, _IOLBF, 0);
    own_state()->has_streams = true;
}

/* std::cerr flushes after every <<, so on standard error a flush says little. */
static enum tail tail_after_flush(int descriptor)
{
    return descriptor == STDERR_FILENO ? TAIL_WAITS : TAIL_FLUSHED;
}

ssize_t stream_write(FILE *file, const void *bytes, ssize_t size)
{
    struct channel channel;
    if (!output_find_channel(file->_fileno, &channel)) {
        before_synchronizing();
        return glibc._IO_file_write(file, bytes, size);
    }
    bool is_unbuffered = __fbufsize(file) <= 1;
    if (!output_write(channel, bytes, (size_t)size, is_unbuffered ? TAIL_WAITS : TAIL_HELD)) {
        file->_flags |= _IO_ERR_SEEN;
        return 0;
    }
    file->_offset = -1; /* unknown, since others write there too */
    return size;
}

/* The FILE has written all that it had. */
static int flush_tail(FILE *file, enum tail tail, int result)
{
    struct channel channel;
    if ((!output_holds(STREAM_OUT) && !output_holds(STREAM_ERR)) ||
        !output_find_channel(file->_fileno, &channel) || output_write(channel, "", 0, tail))
        return result;
    file->_flags |= _IO_ERR_SEEN;
    return EOF;
}

int stream_sync(FILE *file)
{
    return flush_tail(file, tail_after_flush(file->_fileno), OWN_LIBC(_IO_file_sync)(file));
}

int stream_sync_wide(FILE *file)
{
    return flush_tail(file, tail_after_flush(file->_fileno), OWN_LIBC(_IO_wfile_sync)(file));
}

int stream_close(FILE *file)
{
    int result = flush_tail(file, TAIL_FLUSHED, 0);
    return glibc._IO_file_close(file) | result;
}

/* Input that is there already needs no prompt, and showing one may split its line. */
void streams_prompt_if_waiting(int descriptor)
{
    int saved_errno = errno;
    before_synchronizing();
    if (descriptor == STDIN_FILENO && has_own_state() &&
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0 && output_is_at(STDOUT_FILENO))
        OWN_LIBC(fflush)(*OWN_LIBC(stdout));
    errno = saved_errno;
}

ssize_t stream_read(FILE *file, void *bytes, ssize_t size)
{
    streams_prompt_if_waiting(file->_fileno);
    return glibc._IO_file_read(file, bytes, size);
}

/* Given no FILE, libc's passes over the method that tells of a flush. */
static int own_fflush(FILE *file)
{
    int result = OWN_LIBC(fflush)(file);
    for (enum stream stream = 0; !file && stream < STREAMS; stream++)
        if (output_holds(stream) && is_in_pe() &&
            !output_write((struct channel){this_pe->number, stream, -1}, "", 0, TAIL_FLUSHED))
            result = EOF;
    return result;
}

static int own_fflush_unlocked(FILE *file)
{
    return file ? OWN_LIBC(fflush_unlocked)(file) : own_fflush(NULL);
}

/* std::cout writes a buffer that is full, or its buffer together with what did not fit. It says
 * nothing of a flush that finds the buffer empty, so that tail can only wait. */
static enum tail tail_of(int descriptor, const struct iovec *parts, int count)
{
    struct cout_text cout = cout_pending(this_pe->number);
    if (cout.start && parts->iov_base == cout.start && (count > 1 || parts->iov_len >= cout.room))
        return TAIL_WAITS;
    return python_is_unbuffered() ? TAIL_WAITS : tail_after_flush(descriptor);
}

static ssize_t write_parts(struct channel channel, const struct iovec *parts, int count)
{
    enum tail tail = tail_of(channel.descriptor, parts, count);
    size_t total = 0;
    for (int index = 0; index < count; total += parts[index++].iov_len)
        if (!output_write(channel, parts[index].iov_base, parts[index].iov_len,
                          index + 1 < count ? TAIL_HELD : tail))
            return -1;
    return (ssize_t)total;
}

static ssize_t own_write(int descriptor, const void *bytes, size_t size)
{
    struct channel channel;
    if (output_find_channel(descriptor, &channel))
        return write_parts(channel, &(struct iovec){(void *)bytes, size}, 1);
    before_synchronizing();
    return write(descriptor, bytes, size);
}

static ssize_t own_writev(int descriptor, const struct iovec *parts, int count)
{
    struct channel channel;
    if (count > 0 && output_find_channel(descriptor, &channel))
        return write_parts(channel, parts, count);
    before_synchronizing();
    return writev(descriptor, parts, count);
}

/* libc's goes past the methods of a FILE, or has no flush. */
static int own_vdprintf(int descriptor, const char *format, va_list arguments)
{
    char *text;
    if (!output_is_at(descriptor))
        return vdprintf(descriptor, format, arguments);
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        return length;
    length = (int)own_write(descriptor, text, (size_t)length);
    free(text);
    return length;
}

static int own_dprintf(int descriptor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = own_vdprintf(descriptor, format, arguments);
    va_end(arguments);
    return length;
}

static int own_vdprintf_chk(int descriptor, int level, const char *format, va_list arguments)
{
    (void)level;
    return own_vdprintf(descriptor, format, arguments);
}

static int own_dprintf_chk(int descriptor, int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = own_vdprintf_chk(descriptor, level, format, arguments);
    va_end(arguments);
    return length;
}

const struct replacement stream_replacements[] = {
    REPLACE(write, own_write),
    REPLACE(writev, own_writev),
    REPLACE(fflush, own_fflush),
    REPLACE(fflush_unlocked, own_fflush_unlocked),
    REPLACE(dprintf, own_dprintf),
    REPLACE(vdprintf, own_vdprintf),
    REPLACE(__dprintf_chk, own_dprintf_chk),
    REPLACE(__vdprintf_chk, own_vdprintf_chk),
    {0},
};
