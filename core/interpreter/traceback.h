/* A thread's Python frames, for a report that has no call to go by: a crash, or a PE that runs. */
#pragma once

#include "core/interpreter/cpython.h"

enum { MOST_SCRIPT_FRAMES = 32 };

struct traceback {
    int count;
    int lines[MOST_SCRIPT_FRAMES];        /* innermost first */
    char names[MOST_SCRIPT_FRAMES * 256]; /* each one's path and function */
};

/* Of the calling thread. Safe in a signal handler that can recover from a fault, after which the
 * frames that were reached are kept. */
void traceback_capture(const struct cpython *python, struct traceback *traceback);

/* Stores the return addresses of the frames from the user's outwards, less those of the standard
 * library and the bindings. Returns their number. */
int traceback_sites(const struct traceback *traceback, void *sites[MOST_SCRIPT_FRAMES]);
