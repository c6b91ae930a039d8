#include "check/race/rebuild.h"

#include "check/race/hooks/interface.h"
#include "core/heap/segments.h"
#include "core/job/job.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Atomic bool is_rebuilt, by_executable[MAX_EXECUTABLES];

void shmemu_check_announce(void)
{
    is_rebuilt = by_executable[this_pe->executable] = true;
}

bool program_is_rebuilt(void)
{
    return is_rebuilt;
}

bool pe_is_rebuilt(int pe)
{
    return by_executable[job.pes[pe].executable];
}

static const struct pe *first_to_rebuild(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        if (!pe_is_rebuilt(pe) && !job.pes[pe].python)
            return &job.pes[pe];
    return NULL;
}

void rebuild_suggest(void)
{
    const struct pe *unchecked = first_to_rebuild();
    if (!unchecked || job.options.explore || !isatty(STDERR_FILENO))
        return;
    dprintf(STDERR_FILENO,
            "shmemu: %s's own loads and stores were not checked; rebuild it with `%s --check`\n",
            job.executable_count > 1 ? basename(job.executable_paths[unchecked->executable])
                                     : "the program",
            job_is_mpi_alone() ? "mpicc" : "oshcc");
}
