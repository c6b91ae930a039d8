/* The few functions of libc that a PE does not take from its own copy: those that ask the kernel or
 * the loader about "this process", and the allocator.
 *
 * They are replaced where the program refers to them, in its relocations, and not by exporting the
 * same names. So a program's own definition wins, and within the runtime every name is that of the
 * original libc. */
#pragma once

#include "process/image/fixups.h"

/* Sets fixups_binder. */
void replacements_prepare(void);
