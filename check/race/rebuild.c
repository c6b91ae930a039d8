#include "check/race/rebuild.h"

#include "check/race/hooks/interface.h"
#include "core/heap/segments.h"
#include "core/job/job.h"

#include <stdio.h>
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

void rebuild_suggest(void)
{
    if (!is_rebuilt && !job.pes[0].python && !job.options.explore && isatty(STDERR_FILENO))
        dprintf(STDERR_FILENO,
                "shmemu: the program's own loads and stores were not checked; rebuild it with `%s "
                "--check`\n",
                job_is_mpi_alone() ? "mpicc" : "oshcc");
}
