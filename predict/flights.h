/* Operations on their way. Each is performed when it arrives, by whichever thread has the turn.
 * All but the first three are for this_player, and move its clock. */
#pragma once

#include "core/job/model.h"
#include "core/job/op.h"

void flights_open(void);
void flights_close(void);

/* On any thread. */
bool flights_are_in_the_air(void);

/* A put, a get, an atomic, a send or a receive. Returns when its call may. */
void flight_launch(struct op *op);

/* The data of a message that has met its receive. False if no flight's arrival brought the
 * two together, so that the caller may not have the turn. */
bool flight_carry(const struct match *match);

/* Returns once a request of the caller's has reached that PE, and is served like an atomic. */
void flight_visit(int peer);

/* Returns once none of the PE's flights passes the test. */
typedef bool flight_test(const struct op *op, bool uses_buffers, const void *key);
void flights_await(flight_test *test, const void *key);

/* For a thread that ends, and its stack with it. */
void flights_await_own_buffers(void);

struct buffer_size {
    size_t bytes, blocks;
};

struct buffer_size size_of_buffer(const struct buffer *buffer);
