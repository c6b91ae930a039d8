/* The quiet that other routines imply. */
#pragma once

#include "shmem/state.h"

/* For routines that synchronize anyway: it only tells the observers. */
void imply_quiet(struct call call, const struct team_context *context);
