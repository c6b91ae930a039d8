#include "trace/output_file.h"

#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool complain(const struct output_file *file)
{
    fprintf(stderr, "shmemu: cannot write the %s to %s: %s\n", file->name, file->path,
            strerror(errno));
    return false;
}

bool output_file_open(struct output_file *file, const char *name, const char *path)
{
    *file = (struct output_file){.name = name};
    if (!path)
        return true;
    file->path = format_text("%s", path);
    file->stream = fopen(path, "axe");
    file->is_new = file->stream != NULL;
    if (!file->stream)
        file->stream = fopen(path, "ae");
    return file->stream || complain(file);
}

static bool is_same_regular_file(int one, int other)
{
    struct stat first, second;
    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool output_files_are_same(const struct output_file *one, const struct output_file *other)
{
    return one->stream && other->stream &&
           is_same_regular_file(fileno(one->stream), fileno(other->stream));
}

void output_file_empty(struct output_file *file)
{
    int descriptor = file->stream ? fileno(file->stream) : -1;
    bool holds_program_output = is_same_regular_file(descriptor, STDOUT_FILENO) ||
                                is_same_regular_file(descriptor, STDERR_FILENO);
    /* EINVAL is for pipes and devices, which have nothing to empty. */
    if (file->stream && !holds_program_output && ftruncate(descriptor, 0) != 0 && errno != EINVAL)
        complain(file);
}

void output_file_abandon(struct output_file *file)
{
    if (file->is_new)
        unlink(file->path);
    output_file_close(file);
}

bool output_file_close(struct output_file *file)
{
    bool has_failed = file->stream && ferror(file->stream);
    if (file->stream && fclose(file->stream) != 0)
        has_failed = true;
    if (has_failed)
        complain(file);
    free(file->path);
    *file = (struct output_file){0};
    return !has_failed;
}
