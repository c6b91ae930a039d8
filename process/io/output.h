/* What the PEs print, on its way to the outlets. Bytes that a PE has flushed go out at once and as
 * they are. A line that it has not finished waits, so that lines do not mix. */
#pragma once

#include "process/io/outlet.h"

#include <stdint.h>

/* What becomes of the bytes after the last newline. */
enum tail {
    TAIL_FLUSHED,
    TAIL_WAITS, /* for its newline, the PE's next synchronizing call, or a moment */
    TAIL_HELD,  /* for its newline, or a flush */
};

/* A descriptor of a PE's that leads to one of its outlets. */
struct channel {
    int pe;
    enum stream stream;
    int descriptor; /* -1 for a thread of no PE, which has another table */
};

/* Having said why, returns false if it cannot. */
bool output_open(void);

/* For the calling PE's descriptor, or for that PE's file. False if it leads elsewhere. */
bool output_find_channel(int descriptor, struct channel *channel);
bool output_channel_for(int pe, const struct stat *file, struct channel *channel);
bool output_is_at(int descriptor);

/* Returns false with errno set if the outlet cannot be written. A write of nothing changes what
 * becomes of the PE's unfinished line. */
bool output_write(struct channel channel, const char *bytes, size_t size, enum tail tail);

/* Whether the calling PE has an unfinished line there. */
bool output_holds(enum stream stream);

/* Writes out the calling PE's lines that wait. */
void output_release(void);
/* The same for all that have waited long enough. Returns how soon to call it again. */
uint64_t output_release_overdue(void);

/* The PE writes no more. Under --ordered-output that may be the next one's turn. */
void output_finish_pe(int pe);

/* Ends an unfinished line where standard error goes, so that a message can follow. */
void output_end_line(void);

/* The error number of a failed write of lines that PEs were told had been written, or 0. */
int output_lost_error(void);
