/* Two kinds of ELF file, made in memory for dlopen. Each returns a descriptor, or -1 with errno. */
#pragma once

#include <link.h>
#include <stddef.h>

/* An executable as a library: without the flag for which dlopen refuses it, and without its run
 * paths, whose $ORIGIN would be wrong. Its thread-local variables have their place elsewhere
 * (thread_locals.h), so it asks for one byte; the true header is stored, if there is one. */
int memory_file_of_executable(const char *path, ElfW(Phdr) * thread_locals);

/* A library with no contents. It needs those of the paths, in that order; passes its search path on
 * to them; and has the loader call a function before any of their constructors. */
int memory_file_of_group(const char *const *paths, size_t count, const char *search_path,
                         void (*first_constructor)(void));
