#include "core/output/output_file.h"

#include "core/memory.h"
#include "core/options/option_values.h"
#include "core/system/error_text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool complain(const struct output_file *file, int error)
{
    fprintf(stderr, "shmemu: cannot write the %s to %s: %s\n", file->name, file->path,
            error_text(error));
    return false;
}

static bool leads_to(int descriptor, const struct stat *file)
{
    struct stat found;
    return fstat(descriptor, &found) == 0 && found.st_dev == file->st_dev &&
           found.st_ino == file->st_ino;
}

static bool holds_program_output(const struct output_file *file)
{
    return leads_to(STDOUT_FILENO, &file->identity) || leads_to(STDERR_FILENO, &file->identity);
}

/* Whoever holds a descriptor of the old file would not see the new one. */
static bool can_be_replaced(const struct output_file *file)
{
    return S_ISREG(file->identity.st_mode) && file->full_path && !holds_program_output(file) &&
           strncmp(file->path, "/dev/fd/", strlen("/dev/fd/")) != 0 &&
           strncmp(file->path, "/proc/", strlen("/proc/")) != 0;
}

bool output_file_open(struct output_file *file, const char *name, const char *path)
{
    *file = (struct output_file){.name = name};
    if (!path)
        return true;
    file->path = format_text("%s", path);
    bool is_new = access(path, F_OK) != 0;
    file->stream = fopen(path, "ae");
    if (!file->stream || fstat(fileno(file->stream), &file->identity) != 0)
        return complain(file, errno);
    file->full_path = realpath(path, NULL);
    if (can_be_replaced(file)) {
        fclose(file->stream);
        file->stream = NULL;
        if (is_new && !file->identity.st_size)
            unlink(file->full_path);
    }
    return true;
}

bool output_files_are_same(const struct output_file *one, const struct output_file *other)
{
    return S_ISREG(one->identity.st_mode) && one->full_path && other->full_path &&
           strcmp(one->full_path, other->full_path) == 0;
}

/* This and the next two return the number of the error, or 0. */
static int write_and_close(FILE *stream, file_writer *write, const void *content)
{
    write(stream, content);
    int error = 0;
    if (fflush(stream) != 0 || ferror(stream))
        error = errno ? errno : EIO;
    return fclose(stream) != 0 && !error ? errno : error;
}

static int replace(const struct output_file *file, file_writer *write, const void *content)
{
    int folder_length = (int)(strrchr(file->full_path, '/') - file->full_path);
    char *draft =
        format_text("%.*s/shmemu-%" PRIu64 ".part", folder_length, file->full_path, fresh_seed());
    FILE *stream = fopen(draft, "wxe");
    int error = stream ? 0 : errno;
    if (stream) {
        /* As far as this user and this file system allow. */
        (void)!fchown(fileno(stream), file->identity.st_uid, file->identity.st_gid);
        fchmod(fileno(stream), file->identity.st_mode & ACCESSPERMS);
        error = write_and_close(stream, write, content);
        if (!error && rename(draft, file->full_path) != 0)
            error = errno;
        if (error)
            unlink(draft);
    }
    free(draft);
    return error;
}

static int write_in_place(struct output_file *file, file_writer *write, const void *content)
{
    FILE *stream = file->stream;
    file->stream = NULL;
    /* A program may close descriptors that it did not open, and get their numbers for files of its
     * own. The old stream is then not ours to close. */
    if (!stream || !leads_to(fileno(stream), &file->identity))
        stream = file->full_path ? fopen(file->full_path, "ae") : NULL;
    if (!stream)
        return file->full_path ? errno : EBADF;
    if (S_ISREG(file->identity.st_mode) && !holds_program_output(file) &&
        ftruncate(fileno(stream), 0) != 0) {
        file->stream = stream;
        return errno;
    }
    return write_and_close(stream, write, content);
}

/* A file may be writable though its folder is not, or be mounted by itself, as into a container. */
static bool forbids_replacing(int error)
{
    return error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
}

bool output_file_write(struct output_file *file, file_writer *write, const void *content)
{
    int error = file->stream ? 0 : replace(file, write, content);
    if (file->stream || forbids_replacing(error))
        error = write_in_place(file, write, content);
    return !error || complain(file, error);
}

void output_file_close(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    free(file->path);
    free(file->full_path);
    *file = (struct output_file){0};
}
