/* The objects that the process begins with, as the image of each PE. */
#pragma once

#include "process/image/objects.h"

/* Before any constructor. */
void image_hold_back(void);

/* On the supervisor: maps every copy, and sets program_segments and each PE's image. Having said
 * why, returns false if that cannot be done. */
bool image_prepare(void);

/* Having said why, returns false for a library that is another OpenSHMEM or MPI. */
bool image_accepts(const struct elf_object *library);

/* On the PE's main thread, before any of its code runs. */
void image_relocate(int pe);

/* The copied objects in the order of their constructors: libc first, the executable last. */
int image_object_count(void);
const struct elf_object *image_object(int position);

/* Those of the calling PE's copy. */
void run_constructors(const struct elf_object *object, char **argv, char **environment);
void run_destructors(const struct elf_object *object);
