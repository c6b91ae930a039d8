#include "process/join/tentative.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/system/error_text.h"
#include "core/system/preload.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The caller frees it. */
static char *take_variable(const char *name)
{
    char *value = getenv(name) ? format_text("%s", getenv(name)) : NULL;
    unsetenv(name);
    return value;
}

enum join_result tentative_arrive(char **argv)
{
    if (!getenv(ALONE_VARIABLE))
        return join_arrive(argv, (struct join_terms){0});
    char *file = take_variable(ALONE_VARIABLE), *identity = take_variable(IDENTITY_VARIABLE);
    char *patience = take_variable(PATIENCE_VARIABLE);
    struct join_terms terms = {true, patience ? (int)strtol(patience, NULL, 10) : 0, identity};
    enum join_result result = join_arrive(argv, terms);
    if (result == JOIN_ALONE) {
        setenv(JUDGED_VARIABLE, "1", true);
        execv(file, argv);
        job_refuse("cannot run %s: %s", file, error_text(errno));
    }
    free(file);
    free(identity);
    free(patience);
    return result;
}

static bool came_tentatively(int pe)
{
    const struct rank_record *record = join_record(pe);
    /* Under --explore no PE may wait for a child that waits for another PE's. */
    return record && (record->facts.is_tentative || job.pes[pe].python) && !job.options.explore &&
           !job.options.replay;
}

bool pe_has_no_interface(int pe)
{
    return !job.pes[pe].mpi && !job.pes[pe].shmem;
}

bool pe_is_tentative(int pe)
{
    return came_tentatively(pe) && pe_has_no_interface(pe);
}

bool pe_was_tentative(int pe)
{
    return came_tentatively(pe) && !pe_is_tentative(pe);
}

bool job_is_tentative(void)
{
    int pe = 0;
    while (pe < job.npes && pe_is_tentative(pe))
        pe++;
    return pe == job.npes;
}
