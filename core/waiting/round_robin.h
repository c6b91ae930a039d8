/* Fairness for the routines that return any one ready element of an array.
 *
 * A search begins after the element that the last one returned. A program can keep in step with any
 * fixed order, by changing its mask or by using many arrays, so now and then a search begins at a
 * pseudo-random place instead. The sequence is the same in every run. */
#pragma once

#include <stddef.h>

/* The calling thread's cursor for an array of at least one element: the index at which to begin.
 * The caller sets it to one more than the index that it returns. The mask may be NULL. */
size_t *round_robin_cursor(const void *array, const void *mask, size_t count);

/* The same for an array of handles, which are not used twice. A new array at an old address is
 * searched from its start, as programs expect. The second takes the index at which to go on. */
size_t round_robin_begin(const void *const *handles, size_t count);
void round_robin_end(const void *const *handles, size_t next);
