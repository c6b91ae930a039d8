#include "process/kernel/limit_guards.h"

#include "process/io/output.h"
#include "process/io/streams.h"
#include "process/kernel/limits.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

static bool holds(bool condition, int error)
{
    if (!condition)
        errno = error;
    return condition;
}

static bool has_descriptors(int count)
{
    rlim_t limit = limit_to_enforce(RLIMIT_NOFILE);
    if (limit > INT_MAX)
        return true;
    int saved_errno = errno;
    for (int descriptor = (int)limit; count && descriptor--;)
        count -= fcntl(descriptor, F_GETFD) < 0;
    errno = saved_errno;
    return holds(!count, EMFILE);
}

static bool may_have(int descriptor)
{
    return holds((rlim_t)descriptor < limit_to_enforce(RLIMIT_NOFILE), EBADF);
}

static bool refuse_growth(void)
{
    raise(SIGXFSZ);
    return holds(false, EFBIG);
}

static bool may_resize(int descriptor, off_t size)
{
    struct stat file;
    return size < 0 || (rlim_t)size <= limit_to_enforce(RLIMIT_FSIZE) ||
           fstat(descriptor, &file) != 0 || size <= file.st_size || refuse_growth();
}

/* Shortens a write to what fits. A negative offset stands for the descriptor's own. On a cluster
 * the job's output is a pipe. */
static bool may_write(int descriptor, off_t offset, size_t *size)
{
    rlim_t limit = limit_to_enforce(RLIMIT_FSIZE);
    struct stat file;
    if (limit == RLIM_INFINITY || !*size || fstat(descriptor, &file) != 0 ||
        !S_ISREG(file.st_mode) || output_is_at(descriptor))
        return true;
    offset = fcntl(descriptor, F_GETFL) & O_APPEND ? file.st_size
             : offset < 0                          ? lseek(descriptor, 0, SEEK_CUR)
                                                   : offset;
    if ((rlim_t)offset >= limit)
        return refuse_growth();
    *size = MIN(*size, limit - (rlim_t)offset);
    return true;
}

/* The same for several parts, of which it keeps those that fit, or some of the first. */
static bool may_write_parts(int descriptor, const struct iovec **parts, int *count,
                            struct iovec *piece)
{
    size_t room = 0;
    if (limit_to_enforce(RLIMIT_FSIZE) == RLIM_INFINITY)
        return true;
    for (int index = 0; index < *count; index++)
        room += (*parts)[index].iov_len;
    if (!may_write(descriptor, -1, &room))
        return false;
    for (size_t index = 0, kept = 0; (int)index < *count; kept += (*parts)[index++].iov_len) {
        if (kept + (*parts)[index].iov_len <= room)
            continue;
        *piece = (struct iovec){(*parts)[index].iov_base, room};
        *parts = kept ? *parts : piece;
        *count = kept ? (int)index : 1;
        break;
    }
    return true;
}

ssize_t guarded_stream_write(FILE *file, const void *bytes, ssize_t size)
{
    ssize_t done = 0;
    for (size_t part = (size_t)size; may_write(file->_fileno, -1, &part);
         part = (size_t)(size - done)) {
        ssize_t written = stream_write(file, (const char *)bytes + done, (ssize_t)part);
        done += written;
        if (done == size || written < (ssize_t)part)
            return done;
    }
    file->_flags |= _IO_ERR_SEEN;
    return done;
}

/* Each with its condition, and its result if that is false. */
/* clang-format off */
#define GUARDED_CALLS(X) \
    X(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), has_descriptors(1), -1) \
    X(int, openat, (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode), \
      has_descriptors(1), -1) \
    X(int, creat, (const char *path, mode_t mode), (path, mode), has_descriptors(1), -1) \
    X(FILE *, fopen, (const char *path, const char *mode), (path, mode), has_descriptors(1), NULL) \
    X(DIR *, opendir, (const char *path), (path), has_descriptors(1), NULL) \
    X(int, mkstemp, (char *name), (name), has_descriptors(1), -1) \
    X(int, dup, (int old), (old), has_descriptors(1), -1) \
    X(int, dup2, (int old, int wanted), (old, wanted), old == wanted || may_have(wanted), -1) \
    X(int, dup3, (int old, int wanted, int flags), (old, wanted, flags), may_have(wanted), -1) \
    X(int, pipe, (int *ends), (ends), has_descriptors(2), -1) \
    X(int, pipe2, (int *ends, int flags), (ends, flags), has_descriptors(2), -1) \
    X(int, socket, (int domain, int type, int protocol), (domain, type, protocol), \
      has_descriptors(1), -1) \
    X(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size), \
      may_write(file, -1, &size), -1) \
    X(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t at), (file, bytes, size, at), \
      at < 0 || may_write(file, at, &size), -1) \
    X(ssize_t, writev, (int file, const struct iovec *parts, int count), (file, parts, count), \
      may_write_parts(file, &parts, &count, &(struct iovec){0}), -1) \
    X(int, ftruncate, (int file, off_t size), (file, size), may_resize(file, size), -1)
/* clang-format on */

/* Those that no other replacement takes keep no state in libc, so the original's will do. */
#define DEFINE_GUARD(type, name, parameters, arguments, condition, failure)             \
    static __typeof__(&name) inner_##name;                                              \
    static type guarded_##name parameters                                               \
    {                                                                                   \
        return (condition) ? (inner_##name ? inner_##name : name)arguments : (failure); \
    }
GUARDED_CALLS(DEFINE_GUARD)

/* With or without the suffix for large files. */
static bool is_form_of(const char *name, const char *plain, size_t length)
{
    return name[0] == plain[0] && strncmp(name, plain, length) == 0 &&
           (!name[length] || strcmp(name + length, "64") == 0);
}

void *limit_guards_wrap(const char *wanted, void *replacement)
{
#define FIND_GUARD(type, name, ...)                    \
    if (is_form_of(wanted, #name, strlen(#name))) {    \
        inner_##name = (__typeof__(&name))replacement; \
        return (void *)guarded_##name;                 \
    }
    GUARDED_CALLS(FIND_GUARD)
    return replacement;
}
