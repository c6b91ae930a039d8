/* Calls of MPI and OpenSHMEM that an interpreter makes for a script. */
#pragma once

/* What an interpreter's module gets in place of a routine, of which each PE calls its own copy.
 * NULL if there is no stub left. */
void *interpreted_routine(const char *name, const void *original);
