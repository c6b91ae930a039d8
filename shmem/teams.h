/* The teams' beginning and end, for the library's setup. */
#pragma once

#include "shmem/state.h"

/* The predefined teams and the default context. */
void open_teams(struct shmem_pe *state);

/* Ends every context, and every team that is not predefined. */
void end_teams(struct call call, struct shmem_pe *state);

/* Frees whatever is left when the job ends. */
void discard_teams(struct shmem_pe *state);

/* For the queries, which answer for SHMEM_TEAM_INVALID too: that gives NULL. */
const struct team *queried_team(struct call call, shmem_team_t handle);
