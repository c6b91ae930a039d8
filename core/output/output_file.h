/* The file of --trace, --report or --findings. It is tried before the job starts, so that a bad
 * path costs no run, and a later change of the working directory does not move it.
 *
 * A regular file is written under another name and then renamed, so an older one stays until the
 * new one is whole. Only the thread that started the job may use these functions, since the PEs
 * have folders and descriptors of their own. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

struct output_file {
    const char *name; /* for messages: "report" */
    char *path;       /* NULL when it is not wanted */
    char *full_path;  /* without symbolic links; NULL for a pipe */
    struct stat identity;
    FILE *stream; /* only for what cannot be replaced: a pipe, a device, an inherited descriptor */
};

typedef void file_writer(FILE *out, const void *content);

/* Changes no file and leaves no new one. A NULL path opens nothing. Having said why, returns
 * false. */
bool output_file_open(struct output_file *file, const char *name, const char *path);

bool output_files_are_same(const struct output_file *one, const struct output_file *other);

/* Having said why, returns false if not everything was written. */
bool output_file_write(struct output_file *file, file_writer *write, const void *content);

void output_file_close(struct output_file *file);
