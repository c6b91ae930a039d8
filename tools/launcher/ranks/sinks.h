/* Where the ranks' output goes: the launcher's standard output or error, or a file. A reader that
 * is slow never blocks the launcher: the bytes wait in a queue. */
#pragma once

#include "tools/launcher/ranks/events.h"

#include <stddef.h>
#include <sys/stat.h>

/* Bytes that come at one end and go at the other. Empty when zeroed. */
struct byte_queue {
    char *bytes;
    size_t start, end, room;
};

void byte_queue_add(struct byte_queue *queue, const char *bytes, size_t size);
void byte_queue_drop(struct byte_queue *queue, size_t size);

static inline size_t byte_queue_size(const struct byte_queue *queue)
{
    return queue->end - queue->start;
}

struct sink {
    struct watch watch;
    struct stat file;
    struct byte_queue queue;
    int error; /* from then on it takes nothing */
    struct sink *next;

    /* For relay.c. */
    struct source *sources;   /* in the order of their ranks */
    struct source *open_line; /* whose line is unfinished, or NULL */
    struct source *turn;      /* under --ordered-output, the first that has not ended */
    struct source *waiting;   /* those that hold bytes, or are not being read */
};

extern struct sink *sinks;

/* One sink serves all descriptors and paths of one file. */
struct sink *sink_for_stream(int descriptor);
/* Creates or empties the file that the pattern of --stdout-file names for the rank. */
struct sink *sink_for_pattern(const char *pattern, int rank);

void sink_write(struct sink *sink, const char *bytes, size_t size);
