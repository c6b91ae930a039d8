/* Output as lines, and how two such differ. The order between PEs does not count, so this is no
 * edit script: two outputs agree if they have the same lines, each as often, and each writer's
 * lines stand in the first in the order that they have in the second. */
#pragma once

#include "core/output/transcript.h"

#include <stdio.h>

enum { ANY_PE = -1 };

struct line {
    const char *text; /* without its LF or CRLF */
    size_t size;
    int pe; /* ANY_PE in a file that does not say */
    unsigned thread;
    size_t number;    /* from 1, in its file or in its PE's output */
    bool is_optional; /* a blank line at the end, which editors add and remove */
};

struct lines {
    struct line *items;
    size_t count;
    char *storage;
};

/* PE after PE. */
struct lines lines_of_transcript(const struct transcript *transcript);
struct lines lines_of_text(const char *text);
/* If all begin with the "[PE 3] " of --tag-output, takes each line's PE from that. */
bool lines_remove_tags(struct lines *lines);
void lines_free(struct lines *lines);

/* Returns whether they differ, and says how in a few lines, each after the indentation, if there is
 * an `out`. The first's lines are marked - and the second's +. */
bool lines_differ(const struct lines *first, const struct lines *second, FILE *out,
                  const char *indentation);
