/* Gives every run the same standard input. A file is opened again. Anything else may never end, so
 * it is read only as runs have room for it, and kept for the others. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Before the workers are forked. Returns false with errno set. */
bool input_open(void);
/* In a run. */
void input_close(void);

struct input_feed {
    int for_run; /* -1 to leave it as it is */
    int pipe;    /* to feed, or -1 */
    off_t sent;
};

/* In a worker, for one run. */
struct input_feed input_begin(void);
/* Feeds it until the descriptor is readable. Exits with STATUS_REFUSED if it cannot be kept. */
void input_feed_until(struct input_feed *feed, int descriptor);
void input_end(struct input_feed *feed);
