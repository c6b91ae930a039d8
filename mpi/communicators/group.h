/* MPI's groups: ordered sets of PEs, with no means of communicating. */
#pragma once

#include "mpi/communicators/comm.h"

/* On an error there are none. Unless the entry has an object, its errors now go to the handler of
 * the group's session. */
const struct member_set *members_of(struct entry *entry, MPI_Group handle);
/* NULL if it has none. */
struct comm *session_of_group(const struct entry *entry, MPI_Group handle);

/* The members of a group, all of whom must be in the parent. On an error there may be none. */
const struct member_set *subgroup_of(struct entry *entry, MPI_Group handle, struct comm *parent);

/* Gives the program the group of a communicator. */
int give_group_of(struct entry *entry, MPI_Group *result, struct comm *comm);
