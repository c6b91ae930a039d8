/* The lines of scripts from which calls come. Each has a return address (stubs.h), which is the
 * same for all PEs, and lasts as long as the process. */
#pragma once

#include "core/job/job.h"

struct script_site {
    const char *path, *function; /* both NULL for the interpreter's exit */
    int line;
    /* These two are NULL for a frame of a backtrace. */
    const char *routine;
    const void *caller; /* the C code in between, by a return address into its original */
};

/* The stub's index, or SITE_STUBS if none is left. It copies the path and the function. */
size_t script_site_index(struct script_site site);

/* NULL for an address in no site's stub. It takes no lock. */
const struct script_site *script_site_at(const void *return_address);

/* The same in each run of the program, as a return address's place in its page is. */
uint64_t script_site_digest(const struct script_site *site);

/* Equal for the same call in two PEs' copies of the program, and for the same line of a script. */
uintptr_t call_site_key(struct call call, int pe);

/* Whose a file of Python is. A call belongs to the innermost frame of the highest rank. */
enum script_rank {
    SCRIPT_IS_PLUMBING, /* mpi4py, shmem4py or the standard library */
    SCRIPT_IS_COMMAND,  /* as pip installs them, to call a package */
    SCRIPT_IS_PACKAGE,
    SCRIPT_IS_USERS,
};

/* Also of an extension module. */
enum script_rank script_rank_of(const char *path);
