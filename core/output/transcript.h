/* What each PE of a run wrote to standard output, whatever the order between PEs.
 *
 * A job records one when it has --expect, or a file to save it in: options.transcript_path. It
 * saves it as it ends, and whoever started the run reads it from there (variety.h). Memory is
 * bounded: past its room a transcript only updates its digest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TRANSCRIPT_ROOM = 16 << 20 };

struct transcript;

/* One write. */
struct passage {
    int pe;
    unsigned thread; /* tells the PE's threads apart */
    bool is_flushed; /* another PE's bytes may follow it, even within a line */
    const char *bytes;
    size_t size;
};

/* Having said why, returns NULL if there is no memory. */
struct transcript *transcript_new(int npes, size_t room);
void transcript_free(struct transcript *transcript);

/* Safe in a signal handler, and for different PEs at once. */
void transcript_add(struct transcript *transcript, struct passage passage);

/* The later one was read from a file, and has as many PEs. */
void transcript_append(struct transcript *transcript, const struct transcript *later);

/* In the order of writing. *cursor starts at 0. */
bool transcript_next(const struct transcript *transcript, size_t *cursor, struct passage *passage);
int transcript_npes(const struct transcript *transcript);
bool transcript_is_whole(const struct transcript *transcript);

/* Replaces what the file held. */
bool transcript_save(const struct transcript *transcript, int file);
/* Each gives false or NULL if the file holds none. Digests are equal if each PE wrote the same
 * bytes. */
bool transcript_read_digest(int file, uint64_t *digest);
struct transcript *transcript_read(int file);
