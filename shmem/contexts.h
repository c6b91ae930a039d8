/* The end of a team's contexts. */
#pragma once

#include "shmem/state.h"

/* Completes and destroys them. The program should have destroyed the private ones itself. */
void end_contexts_of(struct call call, struct team *team);
