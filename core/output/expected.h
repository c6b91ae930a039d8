/* --expect. The file is the saved output of a good run, in whatever order its PEs' lines came, or
 * with --ordered-output or --tag-output. */
#pragma once

#include "core/output/transcript.h"

#include <stdio.h>

/* With the number of PEs for each %n. Free it. */
char *expected_path(const char *pattern, int npes);

/* Free it. Having said why, returns NULL if it cannot be read. */
char *expected_read(const char *path);

/* A transcript that outgrows this cannot agree with the text. */
size_t expected_room(const char *text);

/* If so, prints how, as lines_differ does. */
bool expected_differs(const char *text, const struct transcript *transcript, FILE *out);
