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
