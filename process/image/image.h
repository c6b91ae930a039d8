/* The objects that each PE's executable begins with, as the PE's image. */
#pragma once

#include "process/image/executables.h"

/* Before any constructor. */
void image_hold_back(void);

/* On the supervisor: maps every copy, and sets program_segments and each PE's image. Having said
 * why, returns false if that cannot be done. */
bool image_prepare(void);

/* Before an executable's PEs get copies of an object. Having said why, returns false if there is no
 * room for them, or if it is another OpenSHMEM or MPI. */
bool image_admit(const struct executable *executable, struct elf_object *object);

/* On the PE's main thread, before any of its code runs. */
void image_relocate(int pe);

/* Those of the calling PE's copy. */
void run_preinitializers(char **argv, char **environment);
void run_constructors(const struct elf_object *object, char **argv, char **environment);
void run_destructors(const struct elf_object *object);
