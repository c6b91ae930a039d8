/* A finding's entry in the journal of --findings. */
#pragma once

#include "core/findings/finding_record.h"

/* Once it has its text. Does nothing if the job has no journal. */
void finding_add_to_journal(const struct finding *finding);
