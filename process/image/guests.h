/* Loads the executables of other processes into this one, for `mpiexec A : B`. The real loader maps
 * and relocates each like a library, with its constructors held back. That original never runs:
 * each of its PEs gets a copy, bound in the executable's own scope (fixups.h). */
#pragma once

#include <stdbool.h>

/* Gives each PE the executable that its description (description.h) names. Having said why, returns
 * false if one cannot be loaded. */
bool guests_load(char *const *(*description_of)(int pe));
