/* The file of --trace or --report. It is opened before the job starts, so that a bad path costs no
 * run, and a PE that changes the working directory does not move it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

struct output_file {
    const char *name; /* for messages: "report" */
    char *path;
    char *full_path; /* NULL for a pipe */
    struct stat identity;
    FILE *stream; /* NULL when it is not wanted */
    bool is_new;
};

/* Changes no existing file. A NULL path opens nothing. Having said why, returns false. */
bool output_file_open(struct output_file *file, const char *name, const char *path);

bool output_files_are_same(const struct output_file *one, const struct output_file *other);

/* A program may close descriptors that it did not open, and get their numbers for files of its own.
 * Opens the file anew if so. Having said why, returns false. */
bool output_file_regain(struct output_file *file);

/* Once the job is sure to start, so that no earlier run's output can pass for this one's; and again
 * before writing, in case another job has used the path since. */
void output_file_empty(struct output_file *file);

/* For a job that is refused: leaves things as they were. */
void output_file_abandon(struct output_file *file);

/* Having said why, returns false if not everything was written. */
bool output_file_close(struct output_file *file);
