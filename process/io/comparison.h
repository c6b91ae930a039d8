/* Records the PEs' standard output if the job has --expect or a transcript to save. */
#pragma once

#include "core/output/transcript.h"

bool comparison_is_wanted(void);

/* Having said why, returns false if it cannot. */
bool comparison_open(void);

/* Inside the PE's outlet. */
void comparison_record(int pe, const char *bytes, size_t size, bool is_flushed);

/* Once all output is in. Saves the transcript, and posts a finding if a job that has otherwise
 * succeeded printed something else than it should. */
void comparison_finish(void);
