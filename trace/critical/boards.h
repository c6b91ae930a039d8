/* The latest writes to flags, and the latest unlocks, each with the path that led to it. A wait
 * looks there for the write that ended it. Each PE has a board, of a fixed size. */
#pragma once

#include "trace/critical/path.h"

/* Bytes that belong on one board. */
struct board_span {
    int board;
    uintptr_t start, end;
};

struct posting {
    struct path *path; /* NULL for none */
    uint64_t arrival;  /* when it could first be seen */
};

void boards_open(void);
void boards_destroy(void);

/* Most writes are to data that nobody waits for, and need no posting. */
void boards_watch(struct board_span span);
bool boards_are_watched(struct board_span span);

/* Takes the path's reference over. */
void boards_post(struct board_span span, uint32_t site, struct posting posting);

/* The last to have arrived there by now from another lane, with a reference. */
struct posting boards_latest(struct board_span span, int lane, uint64_t now);
