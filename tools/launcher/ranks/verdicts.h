/* The findings that the launcher makes itself, in the words and with the statuses of a job's. */
#pragma once

#include "core/options/options.h"
#include "core/output/transcript.h"
#include "tools/launcher/launcher.h"

/* Returns the transcript that the ranks' output is to be added to, or NULL if none is wanted. */
struct transcript *verdicts_open(const struct request *request, const struct options *options);

/* Of a run that has otherwise succeeded. */
struct outcome judge_output(void);
void save_output(void);

/* The details say where the PEs are. */
struct outcome report_timeout(const char *details);
