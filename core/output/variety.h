/* Whether the runs of one job print different things, PE by PE. For --repeat and --explore:
 *
 *     struct variety *variety = variety_new();
 *     int file = handover_file_new();            one for each run that is under way at once
 *     ... in the run, before job_open:  options.transcript_path = handover_file_path(file);
 *     ... once it has passed:
 *     if (variety_add(variety, file))
 *         variety_set_replay(variety, command);
 *     ... after the last:
 *     variety_print(variety, stderr);
 *
 * It keeps the first few outputs, and the digests of a fixed number more. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct variety *variety_new(void);
void variety_free(struct variety *variety);

/* Takes the transcript out of the file, and so leaves that ready for another run; an empty file
 * counts for nothing. Returns whether this output is new and will be shown. */
bool variety_add(struct variety *variety, int file);
/* For that output. It copies the command. */
void variety_set_replay(struct variety *variety, const char *command);

/* Nothing, if all runs agreed. */
void variety_print(const struct variety *variety, FILE *out);
