/* Lines that several PEs write together, as when each prints a number and a space in its turn. */
#pragma once

#include "core/output/lines.h"

/* Whether the text is made of just the PEs' fragments, with each PE's in its order. A fragment ends
 * at a newline, a flush or the PE's end. Carriage returns and newlines at the end do not count. */
bool fragments_make_up(const struct transcript *transcript, const char *text);

/* The same for lines whose tags have been removed. --tag-output ends a PE's line after a fragment
 * if another PE prints next. */
bool fragments_make_up_tagged(const struct transcript *transcript, const struct lines *lines);
