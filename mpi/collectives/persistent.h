/* Members may start their persistent collectives in different orders, so each has a core group of
 * its own, and its starts are that group's rounds. They do make them in the same order, so the nth
 * of a communicator is known by its number, and no member need wait for the others to get it. */
#pragma once

#include "mpi/communicators/comm.h"

/* With a reference. */
struct group *next_persistent_group(struct comm *comm);
