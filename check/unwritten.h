/* Uses of memory that nobody has written (core/heap/fresh.h). Copying it is no use. */
#pragma once

#include "core/job/op.h"

/* A program may by chance write so few bytes with the pattern's own value. */
enum { FEWEST_BYTES_JUDGED = 4 };

/* What an atomic, a wait or a predefined reduction is about to compute with. */
void require_written(const struct op *op);

/* The address is in the memory of that PE. */
void report_unwritten(struct call call, const char *address, int pe);
