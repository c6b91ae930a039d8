/* After sync_with_stdio(false), libstdc++'s std::cout has a buffer of its own, and writes it out
 * when it is full, wherever that falls in a line. */
#pragma once

#include <stddef.h>

struct cout_text {
    const char *start; /* NULL if it has no buffer */
    size_t size, room;
};

void cout_prepare(void);

/* What that PE's has not written yet. */
struct cout_text cout_pending(int pe);
void cout_discard(int pe);
