#include "process/io/paths.h"

#include "core/job/repetition.h"
#include "process/io/output.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/state.h"
#include "process/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#define OWN_FOLDER "/proc/thread-self/"

/* The kernel knows only the executable of the process that hosts the job. After a fork it is the
 * same. */
static bool is_guests_executable(const char *path)
{
    if (!this_pe->executable || !path || strncmp(path, "/proc/", strlen("/proc/")) != 0)
        return false;
    char by_id[sizeof "/proc/-2147483648/exe"];
    snprintf(by_id, sizeof by_id, "/proc/%d/exe", is_in_pe() ? shown_id_of_pe(this_pe) : getpid());
    return !strcmp(path, "/proc/self/exe") || !strcmp(path, "/proc/thread-self/exe") ||
           !strcmp(path, by_id);
}

const char *path_of_own_executable(const char *path)
{
    return is_guests_executable(path) ? job.executable_paths[this_pe->executable] : path;
}

const char *path_for_pe(const char *path, char buffer[OWN_PATH_SIZE])
{
    static const char *const aliases[][2] = {
        {"/dev/stdin", "fd/0"},   {"/dev/stdout", "fd/1"}, {"/dev/stderr", "fd/2"},
        {"/dev/fd", "fd"},        {"/proc/self/fd", "fd"}, {"/proc/self/fdinfo", "fdinfo"},
        {"/proc/self/cwd", "cwd"}};
    if (is_guests_executable(path))
        return path_of_own_executable(path);
    char *rest = NULL;
    bool is_in_proc = path && strncmp(path, "/proc/", strlen("/proc/")) == 0;
    pid_t shown = is_in_proc ? (pid_t)strtol(path + strlen("/proc/"), &rest, 10) : 0;
    pid_t id = kernel_id_for(shown);
    if (is_in_proc && this_pe->number == 0 && id == job_pid && is_in_pe() &&
        (strncmp(rest, "/fd", strlen("/fd")) == 0 || strncmp(rest, "/cwd", strlen("/cwd")) == 0) &&
        strlen(rest) + sizeof OWN_FOLDER <= OWN_PATH_SIZE) {
        stpcpy(stpcpy(buffer, OWN_FOLDER), rest + 1);
        return buffer;
    }
    if (id != shown && snprintf(buffer, OWN_PATH_SIZE, "/proc/%d%s", id, rest) < OWN_PATH_SIZE)
        return buffer;
    for (size_t index = 0; path && *path == '/' && index < COUNT_OF(aliases); index++) {
        size_t length = strlen(aliases[index][0]);
        if (strncmp(path, aliases[index][0], length) != 0 ||
            (path[length] && path[length] != '/') ||
            strlen(path) + sizeof OWN_FOLDER > OWN_PATH_SIZE)
            continue;
        stpcpy(stpcpy(stpcpy(buffer, OWN_FOLDER), aliases[index][1]), path + length);
        return buffer;
    }
    return path;
}

/* A launcher gives each process a pipe, so opening its output again neither empties a file nor
 * starts at its beginning. For that, /dev/null is opened, and then replaced with a duplicate. */
struct opening {
    const char *path;
    int duplicate;
    char buffer[OWN_PATH_SIZE];
};

static void begin_opening(struct opening *opening, const char *path)
{
    enum { OUT_OF_THE_WAY = 16 };
    opening->path = path_for_pe(path, opening->buffer);
    opening->duplicate = -1;
    int descriptor, length = 0;
    if (opening->path == path ||
        sscanf(opening->path, OWN_FOLDER "fd/%d%n", &descriptor, &length) != 1 ||
        opening->path[length] || !output_is_at(descriptor))
        return;
    opening->duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (opening->duplicate >= 0)
        opening->path = "/dev/null";
}

static bool writes_to_file(int descriptor)
{
    struct stat status;
    return (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY && !fstat(descriptor, &status) &&
           !S_ISCHR(status.st_mode);
}

static int end_opening(const struct opening *opening, int opened)
{
    if (active_repetition && opened >= 0 && writes_to_file(opened))
        active_repetition->note_file_written();
    if (opening->duplicate >= 0 && opened >= 0)
        dup3(opening->duplicate, opened, fcntl(opened, F_GETFD) ? O_CLOEXEC : 0);
    if (opening->duplicate >= 0)
        close(opening->duplicate);
    return opened;
}

static int open_at(int folder, const char *path, int flags, va_list arguments)
{
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    struct opening opening;
    begin_opening(&opening, path);
    return end_opening(
        &opening, openat(folder, opening.path, flags, has_mode ? va_arg(arguments, mode_t) : 0));
}

static int own_openat(int folder, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int opened = open_at(folder, path, flags, arguments);
    va_end(arguments);
    return opened;
}

static int own_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int opened = open_at(AT_FDCWD, path, flags, arguments);
    va_end(arguments);
    return opened;
}

static int own_creat(const char *path, mode_t mode)
{
    return own_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

static FILE *own_fopen(const char *path, const char *mode)
{
    struct opening opening;
    begin_opening(&opening, path);
    FILE *file = OWN_LIBC(fopen)(opening.path, mode);
    end_opening(&opening, file ? file->_fileno : -1);
    return file;
}

static FILE *own_freopen(const char *path, const char *mode, FILE *file)
{
    char same[sizeof "/dev/fd/-2147483648"];
    snprintf(same, sizeof same, "/dev/fd/%d", file->_fileno);
    struct opening opening;
    begin_opening(&opening, path ? path : same);
    file = OWN_LIBC(freopen)(opening.path, mode, file);
    end_opening(&opening, file ? file->_fileno : -1);
    return file;
}

/* libc's own goes through /proc/self/fd. */
static int own_fchmodat(int folder, const char *path, mode_t mode, int flags)
{
    struct stat status;
    if (flags == AT_SYMLINK_NOFOLLOW && fstatat(folder, path, &status, flags) == 0 &&
        S_ISLNK(status.st_mode)) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return fchmodat(folder, path, mode, flags & ~AT_SYMLINK_NOFOLLOW);
}

static int own_lchmod(const char *path, mode_t mode)
{
    return own_fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}

static ssize_t own_readlinkat(int folder, const char *path, char *text, size_t size)
{
    char buffer[OWN_PATH_SIZE];
    const char *own = path_for_pe(path, buffer);
    if (!is_guests_executable(path))
        return readlinkat(folder, own, text, size);
    size_t length = strnlen(own, size);
    memcpy(text, own, length);
    return (ssize_t)length;
}

static ssize_t own_readlink(const char *path, char *text, size_t size)
{
    return own_readlinkat(AT_FDCWD, path, text, size);
}

ssize_t __readlink_chk(const char *path, char *text, size_t size, size_t room);

static ssize_t own___readlink_chk(const char *path, char *text, size_t size, size_t room)
{
    return size > room ? __readlink_chk(path, text, size, room) : own_readlink(path, text, size);
}

#define PATH_CALL(type, name, parameters, arguments) \
    static type own_##name parameters                \
    {                                                \
        char buffer[OWN_PATH_SIZE];                  \
        path = path_for_pe(path, buffer);            \
        return name arguments;                       \
    }

char *__realpath_chk(const char *path, char *result, size_t room);

PATH_CALL(int, access, (const char *path, int mode), (path, mode))
PATH_CALL(int, stat, (const char *path, struct stat *status), (path, status))
PATH_CALL(int, fstatat, (int at, const char *path, struct stat *status, int flags),
          (at, path, status, flags))
PATH_CALL(int, linkat, (int at, const char *path, int new_at, const char *new_path, int flags),
          (at, path, new_at, new_path, flags))
PATH_CALL(int, lstat, (const char *path, struct stat *status), (path, status))
PATH_CALL(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *status),
          (at, path, flags, mask, status))
PATH_CALL(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
PATH_CALL(int, chmod, (const char *path, mode_t mode), (path, mode))
PATH_CALL(DIR *, opendir, (const char *path), (path))
PATH_CALL(char *, realpath, (const char *path, char *result), (path, result))
PATH_CALL(char *, __realpath_chk, (const char *path, char *result, size_t room),
          (path, result, room))

/* clang-format off */
const struct replacement path_replacements[] = {
    REPLACE(open, own_open), REPLACE(open64, own_open),
    REPLACE(__open_2, own_open), REPLACE(__open64_2, own_open),
    REPLACE(openat, own_openat), REPLACE(openat64, own_openat),
    REPLACE(__openat_2, own_openat), REPLACE(__openat64_2, own_openat),
    REPLACE(creat, own_creat), REPLACE(creat64, own_creat),
    REPLACE(fopen, own_fopen), REPLACE(fopen64, own_fopen),
    REPLACE(freopen, own_freopen), REPLACE(freopen64, own_freopen),
    REPLACE(fchmodat, own_fchmodat), REPLACE(lchmod, own_lchmod),
    REPLACE(stat, own_stat), REPLACE(stat64, own_stat),
    REPLACE(fstatat, own_fstatat), REPLACE(fstatat64, own_fstatat),
    REPLACE(lstat, own_lstat), REPLACE(lstat64, own_lstat), REPLACE(statx, own_statx),
    REPLACE(faccessat, own_faccessat), REPLACE(chmod, own_chmod),
    REPLACE(readlinkat, own_readlinkat),
    REPLACE(access, own_access), REPLACE(linkat, own_linkat), REPLACE(opendir, own_opendir),
    REPLACE(readlink, own_readlink), REPLACE(__readlink_chk, own___readlink_chk),
    REPLACE(realpath, own_realpath), REPLACE(__realpath_chk, own___realpath_chk),
    {0},
};
/* clang-format on */
