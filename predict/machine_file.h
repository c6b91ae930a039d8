/* The format of machine files, which docs/predicting.md describes. */
#pragma once

#include "predict/machine.h"

/* Fills in all but the name, unless the text has one. Otherwise names each mistake on standard
 * error, as "shmemu: PATH:LINE: ...", and returns false. */
bool machine_parse(const char *text, const char *path, struct machine *machine);

/* The overheads are part of the latency, so they shrink where they would not fit. */
void link_set_latency(struct link *link, double latency);
