/* A process that no launcher has started, and that gets this library from one of its own, becomes
 * a job of one PE when it first asks for MPI or OpenSHMEM: `python script.py`, for one. */
#pragma once

#include <stdbool.h>

/* Set by the layer that runs jobs. */
extern bool (*singleton_starter)(void);

/* Whether the calling thread belongs to a PE, by now. */
bool thread_has_pe(void);
