/* What other ways of making a communicator share with the usual ones. */
#pragma once

#include "mpi/communicators/comm.h"

/* Gives the child its group. Only the members call, and they find each other on the parent. */
void comm_assemble(struct entry *entry, struct comm *parent, struct comm *child,
                   const struct member_set *members, int tag);
