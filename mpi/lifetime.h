/* MPI is open on a PE while it has users: MPI_Init until MPI_Finalize, and each session. */
#pragma once

#include "mpi/entry.h"

/* The level is the standard's constant. Returns the one that is provided. */
int add_mpi_user(struct entry *entry, int level);

/* Reports what the PE has left unfinished, if the caller is MPI's last user. Tells whether it is.
 */
bool audit_if_last_user(struct entry *entry);
void remove_mpi_user(struct mpi_pe *pe);

/* The most that any user was provided with. */
int highest_thread_level(const struct mpi_pe *pe);
