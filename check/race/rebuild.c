#include "check/race/rebuild.h"

#include "check/race/hooks/interface.h"
#include "core/job/job.h"

#include <stdio.h>
#include <unistd.h>

static _Atomic bool is_rebuilt;

void shmemu_check_announce(void)
{
    is_rebuilt = true;
}

bool program_is_rebuilt(void)
{
    return is_rebuilt;
}

void rebuild_suggest(void)
{
    if (!is_rebuilt && !job.pes[0].python && !job.options.explore && isatty(STDERR_FILENO))
        dprintf(STDERR_FILENO,
                "shmemu: the program's own loads and stores were not checked; rebuild it with `%s "
                "--check`\n",
                job_is_mpi_alone() ? "mpicc" : "oshcc");
}
