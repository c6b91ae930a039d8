/* File errors are returned by default, and many programs never look. Their output is then lost with
 * no sign. So an error is reported unless the source shows that the program takes it. */
#pragma once

#include "mpi/entry.h"

/* The entry's error is being returned, because the program has set no handler. */
void note_returned_file_error(const struct entry *entry, const char *text);

void note_opened_file(struct mpi_pe *pe);
