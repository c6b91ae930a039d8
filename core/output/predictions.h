/* The rows of a scaling table, on their way from the jobs of one launch to whoever shows them. Each
 * job with a machine adds its own to a file of handover.h, at options.scaling_path. It does so
 * before its report is written, so the last report can plot them all. */
#pragma once

#include "core/scaling.h"

#include <stdio.h>

/* False if the path, which may be NULL, leads to no such file. The speedup need not be set. */
bool predictions_add(const char *path, const char *machine, struct scaling_row row);

/* Empty without such a file. It lasts as long as the process. */
struct scaling_table predictions_read(const char *path, bool is_weak);

void scaling_print(FILE *out, const struct scaling_table *table);

/* Three digits and a unit, as in "12.5 ms". */
enum { DURATION_TEXT_SIZE = 32 };
const char *duration_text(double seconds, char text[DURATION_TEXT_SIZE]);
