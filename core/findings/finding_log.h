/* The job's findings: those that wait for its end, and those that were printed. */
#pragma once

#include "core/findings/finding_record.h"

#include <stdbool.h>
#include <stddef.h>

/* Forgets the last job's findings. */
void findings_reset(void);

/* Holds an error back until the job ends, so that PEs that make the same one share an entry. */
void findings_post(struct finding *finding);
void findings_revise_pending(void (*revise)(struct finding *finding));
void findings_print_pending(void);

/* Prints it now, unless its kind has come up at its lines before. */
bool findings_print_once(struct finding *finding);

/* Those that were printed, in that order. The visitor must raise none. */
void findings_visit(void (*visit)(const struct finding *finding, void *argument), void *argument);
