/* Which OpenSHMEM or MPI library an executable or a shared library was linked with. */
#pragma once

#include <stdbool.h>

/* All zero for a script, or a program that uses none. */
struct linkage {
    bool is_cut_short; /* it would crash while it was being loaded */
    bool uses_shmemu;
    bool needs_more_libraries; /* beyond shmemu and the compiler's runtime */
    const char *other_library; /* its name, or the routine that gives it away */
};

/* Of this one file, and not of the libraries that it needs. */
struct linkage read_linkage(const char *path, bool is_program);
