/* Lines that several PEs write together, as when each prints a number and a space in its turn. */
#pragma once

#include "core/output/transcript.h"

/* Whether the text is made of just the PEs' fragments, with each PE's in its order. A fragment ends
 * at a newline, a flush or the PE's end. Carriage returns and newlines at the end do not count. */
bool fragments_make_up(const struct transcript *transcript, const char *text);
