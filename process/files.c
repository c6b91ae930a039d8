/* Opening, redirecting and closing, of FILEs and of the three standard descriptors. */
#include "process/files.h"

#include "process/output.h"
#include "process/replacements.h"
#include "process/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <unistd.h>

/* A FILE on a higher descriptor is flushed when the job ends. */
enum { OWNED_DESCRIPTORS = 1 << 16 };

FILE *_IO_iter_begin(void);
void _IO_list_lock(void);
void _IO_list_unlock(void);

static const struct pe *_Atomic owners[OWNED_DESCRIPTORS];

static bool can_be_owned(const FILE *file)
{
    return file->_fileno >= 0 && file->_fileno < OWNED_DESCRIPTORS;
}

static FILE *take_ownership(FILE *file)
{
    if (file && can_be_owned(file)) {
        owners[file->_fileno] = this_pe;
        own_state()->has_opened_files = true;
    }
    return file;
}

int files_flush_own(void)
{
    int result = 0;
    if (!own_state()->has_opened_files)
        return result;
    _IO_list_lock();
    for (FILE *file = _IO_iter_begin(); file; file = file->_chain)
        if (can_be_owned(file) && owners[file->_fileno] == this_pe && __fpending(file))
            result |= fflush(file);
    _IO_list_unlock();
    return result;
}

void files_flush_all(void)
{
    for (FILE *file = _IO_iter_begin(); file; file = file->_chain) {
        if (__fpending(file) && ftrylockfile(file) == 0) {
            fflush(file);
            funlockfile(file);
        }
    }
}

static FILE *own_fopen(const char *path, const char *mode)
{
    return take_ownership(fopen(path, mode));
}

static FILE *own_tmpfile(void)
{
    return take_ownership(tmpfile());
}

static FILE *own_popen(const char *command, const char *mode)
{
    return take_ownership(popen(command, mode));
}

static FILE *own_fdopen(int descriptor, const char *mode)
{
    struct stream *stream = stream_numbered(descriptor);
    return stream ? stream->file : take_ownership(fdopen(descriptor, mode));
}

static int own_fflush(FILE *file)
{
    if (file)
        return fflush(own_file(file));
    return fflush(standard_file(STDOUT_FILENO)) | fflush(standard_file(STDERR_FILENO)) |
           files_flush_own();
}

/* As in libc, a standard stream's FILE outlives its closing. */
static int own_fclose(FILE *file)
{
    struct stream *stream = stream_of(file);
    if (!stream)
        return fclose(file);
    if (stream->target == TARGET_CLOSED) {
        errno = EBADF;
        return EOF;
    }
    int result = __fpending(stream->file) ? fflush(stream->file) : 0;
    __fpurge(stream->file);
    setvbuf(stream->file, NULL, _IONBF, 0); /* its buffer may be the program's, to free */
    stream->file->_fileno = -2;             /* -1 would have libc take it for unused */
    if (is_in_child())
        result |= close(stream->target);
    return result | stream_retarget(stream, TARGET_CLOSED);
}

static int open_descriptor(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        return TARGET_CLOSED;
    int descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    fclose(file);
    return descriptor;
}

static FILE *own_freopen(const char *path, const char *mode, FILE *file)
{
    struct stream *stream = stream_of(file);
    if (!stream)
        return freopen(path, mode, file);
    if (!path)
        return file;
    int number = (int)(stream - own_state()->streams);
    if (__fpending(stream->file))
        fflush(stream->file);
    __fpurge(stream->file);
    clearerr(stream->file);
    stream->orientation = 0;

    int descriptor = open_descriptor(path, mode), error = errno;
    stream_retarget(stream, descriptor);
    errno = error;
    if (descriptor == TARGET_CLOSED)
        return NULL;
    if (is_in_child()) {
        stream_retarget(stream, dup2(descriptor, number));
        descriptor = number;
    }
    stream->file->_fileno = descriptor;
    setvbuf(stream->file, NULL, isatty(descriptor) ? _IOLBF : _IOFBF, 0);
    errno = error;
    return file;
}

/* A child's descriptors are its own already. */
static struct stream *redirectable(int descriptor)
{
    struct stream *stream = stream_numbered(descriptor);
    return stream && !is_in_child() ? stream : NULL;
}

/* A descriptor that was saved from a standard one leads back to the job's. */
static int target_like(int descriptor, int number)
{
    const struct stream *stream = stream_numbered(descriptor);
    if (stream)
        descriptor = stream->target;
    if (descriptor == TARGET_EMPTY || (stream && descriptor >= 0 && descriptor < STANDARD_STREAMS))
        return descriptor;
    if (lead_to_same_file(descriptor, number))
        return number;
    return fcntl(descriptor, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
}

static int redirect(struct stream *stream, int descriptor, int number)
{
    int target = target_like(descriptor, number);
    if (target == TARGET_CLOSED)
        return -1;
    stream_retarget(stream, target);
    stream->file->_fileno = number;
    return number;
}

static int own_dup3(int descriptor, int number, int flags)
{
    struct stream *from = redirectable(descriptor), *to = redirectable(number);
    if (to && from != to)
        return redirect(to, descriptor, number);
    return dup3(from && !to && from->target != TARGET_EMPTY ? from->target : descriptor, number,
                flags);
}

static int own_dup2(int descriptor, int number)
{
    return descriptor == number ? dup2(descriptor, number) : own_dup3(descriptor, number, 0);
}

static int own_dup(int descriptor)
{
    for (int number = 0; number < STANDARD_STREAMS; number++) {
        struct stream *stream = redirectable(number);
        if (stream && stream->target == TARGET_CLOSED)
            return redirect(stream, descriptor, number);
    }
    const struct stream *stream = redirectable(descriptor);
    if (stream && stream->target == TARGET_EMPTY)
        return open("/dev/null", O_RDONLY);
    return dup(stream ? stream->target : descriptor);
}

static int own_close(int descriptor)
{
    struct stream *stream = redirectable(descriptor);
    if (stream && stream->target != TARGET_CLOSED)
        return stream_retarget(stream, TARGET_CLOSED);
    return close(stream ? TARGET_CLOSED : descriptor);
}

/* Record locks belong to a process, so they would not keep PEs apart. Those of an open file do.
 * gcov relies on it, when each PE adds its counts to one file. */
static int own_fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (job.npes < 2 || !argument ||
        (command != F_SETLK && command != F_SETLKW && command != F_GETLK))
        return fcntl(descriptor, command, argument);

    struct flock lock = *(struct flock *)argument;
    lock.l_pid = 0;
    if (command != F_GETLK)
        return fcntl(descriptor, command == F_SETLK ? F_OFD_SETLK : F_OFD_SETLKW, &lock);
    int result = fcntl(descriptor, F_OFD_GETLK, &lock);
    *(struct flock *)argument = lock;
    return result;
}

const struct replacement file_replacements[] = {
    REPLACE(fopen, own_fopen),
    REPLACE(fopen64, own_fopen),
    REPLACE(tmpfile, own_tmpfile),
    REPLACE(tmpfile64, own_tmpfile),
    REPLACE(popen, own_popen),
    REPLACE(fdopen, own_fdopen),
    REPLACE(fflush, own_fflush),
    REPLACE(fflush_unlocked, own_fflush),
    REPLACE(fclose, own_fclose),
    REPLACE(freopen, own_freopen),
    REPLACE(freopen64, own_freopen),
    REPLACE(dup, own_dup),
    REPLACE(dup2, own_dup2),
    REPLACE(dup3, own_dup3),
    REPLACE(close, own_close),
    REPLACE_IN(FOR_PRIVATE, fcntl, own_fcntl),
    REPLACE_IN(FOR_PRIVATE, fcntl64, own_fcntl),
    {0},
};
