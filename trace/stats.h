/* The table that --stats prints. */
#pragma once

#include "trace/profile.h"

#include <stdio.h>

void stats_print(FILE *out, const struct profile *profile);
