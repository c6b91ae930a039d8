/* Which OpenSHMEM or MPI library an executable or a shared library was linked with. */
#pragma once

#include "tools/words.h"

#include <stdbool.h>

/* All zero for a script, or a program that uses none. */
struct linkage {
    bool is_cut_short; /* it would crash while it was being loaded */
    bool uses_shmemu;
    bool defines_mpi_routine;
    bool needs_more_libraries; /* beyond shmemu and the compiler's runtime */
    struct words stand_ins;    /* the paths of ours, for the libraries of MPICH's that it needs */
    const char *other_library; /* its name, or the routine that gives it away */

    /* For those who go on to read its libraries. */
    bool library_uses_shmemu;
    struct words tools; /* sanitizers, and those that wrap the routines of a stand-in */
};

/* Of this one file, and not of the libraries that it needs. */
struct linkage read_linkage(const char *path, bool is_program);

bool is_at_fixed_address(const char *path);
/* Whether the loader is to find the symbol for the file, or in it. */
bool names_symbol(const char *path, const char *name);
