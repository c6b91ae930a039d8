/* MPI's groups: ordered sets of PEs, with no means of communicating. */
#pragma once

#include "mpi/communicators/comm.h"

/* The members of a group, all of whom must be in the parent. On an error there may be none. */
const struct member_set *subgroup_of(struct entry *entry, MPI_Group handle, struct comm *parent);

/* Gives the program the group of a communicator. */
int give_group_of(struct entry *entry, MPI_Group *result, struct comm *comm);
