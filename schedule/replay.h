/* What the user is told about replaying a run. */
#pragma once

#include "core/job/ending.h"

void replay_reset(void);

/* From here on timing has a say. Warns the first time, unless the job is ending anyway. The reason
 * completes "because PE n ..."; the call is the PE's last, if it has made one. */
void replay_lose(int pe, struct call call, const char *reason, const char *help);

/* "PE n ...", or NULL if the run replays. */
const char *replay_loss(void);

/* After a failure, the command that runs the job again. */
void replay_print_command(void);
