#include "process/environment.h"

#include "core/interpreter/cpython.h"
#include "core/job/job.h"
#include "core/launch/rank_variables.h"
#include "core/launch/rendezvous.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "core/system/preload.h"
#include "process/image/objects.h"
#include "process/join/tentative.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The pointers, and then the texts one after the other, as the kernel lays them out. */
static char **copy_list(char *const *list, size_t count)
{
    size_t size = (count + 1) * sizeof *list;
    for (size_t index = 0; index < count; index++)
        size += strlen(list[index]) + 1;
    char **copy = allocate(1, size), *text = (char *)(copy + count + 1);
    for (size_t index = 0; index < count; index++) {
        copy[index] = text;
        text = stpcpy(text, list[index]) + 1;
    }
    return copy;
}

static size_t length_of(char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

char **environment_arguments(int *count)
{
    char *const *argv = this_pe->argv;
    *count = (int)length_of(argv);
    return copy_list(argv, length_of(argv));
}

static size_t find(char *const *list, size_t count, const char *setting)
{
    size_t index = 0, length = strcspn(setting, "=") + 1;
    while (index < count && strncmp(list[index], setting, length) != 0)
        index++;
    return index;
}

/* Returns the new count. */
static size_t set(char **list, size_t count, char *setting)
{
    size_t index = find(list, count, setting);
    list[index] = setting;
    return MAX(count, index + 1);
}

static size_t set_default(char **list, size_t count, char *setting)
{
    return find(list, count, setting) == count ? set(list, count, setting) : count;
}

/* The ticket is spent: a program that the PE starts is its child, and no rank. */
static size_t mark_as_job(char **list, size_t count)
{
    size_t ticket = find(list, count, TICKET_VARIABLE "=");
    if (ticket == count)
        return count;
    memmove(list + ticket, list + ticket + 1, (--count - ticket) * sizeof *list);
    return set(list, count, environ[find(environ, length_of(environ), PARENT_VARIABLE "=")]);
}

/* As it was given in LD_PRELOAD, or NULL in a program that was linked with the wrappers. */
static const char *takeover_path(void)
{
    FOR_EACH_OBJECT(object)
        if (strcmp(basename(object->loaded.dlpi_name), TAKEOVER_LIBRARY) == 0)
            return object->loaded.dlpi_name;
    return NULL;
}

/* On a cluster, an MPI program that such a PE starts would take its place in the job. */
static bool may_be_wrapper(void)
{
    return job.npes > 1 && this_pe->python && pe_has_no_interface(this_pe->number) &&
           takeover_path();
}

static int exec_with_sentry(const char *path, char *const *argv, char **list, size_t count)
{
    size_t index = find(list, count, "LD_PRELOAD=");
    const char *others = index < count ? list[index] + strlen("LD_PRELOAD=") : "";
    const char *takeover = takeover_path();
    char preload[sizeof "LD_PRELOAD=:" SENTRY_LIBRARY + strlen(others) + strlen(takeover)];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s%s%.*s" SENTRY_LIBRARY, others,
             *others ? ":" : "", (int)(basename(takeover) - takeover), takeover);
    if (!strstr(others, SENTRY_LIBRARY))
        count = set(list, count, preload);
    list[set(list, count, UNJOINED_VARIABLE "=1")] = NULL;
    return execve(path, argv, list);
}

int environment_exec_as_child(const char *path, char *const *argv, char *const *environment)
{
    static char *const tripwires[] = {TRIPWIRE_SETTINGS};
    enum { MOST_ADDED = 2 + COUNT_OF(tripwires) };
    size_t count = length_of(environment);
    char *list[count + MOST_ADDED + 1]; /* after vfork, the heap is the parent's */
    for (size_t index = 0; index < count; index++)
        list[index] = environment[index];
    for (size_t index = 0; index < COUNT_OF(tripwires) && may_be_wrapper(); index++)
        count = set(list, count, tripwires[index]);
    if (may_be_wrapper() && !pe_is_tentative(this_pe->number))
        return exec_with_sentry(path, argv, list, count);
    list[pe_was_tentative(this_pe->number) ? mark_as_job(list, count) : count] = NULL;
    return execve(path, argv, list);
}

char **environment_variables(void)
{
    enum { MOST_DEFAULTS = 3 };
    const struct rank_record *record = join_record(this_pe->number);
    bool is_python = takeover_path() && cpython_of(this_pe);
    char *const *given = record ? record->environment : environ;
    char settings[RANK_VARIABLES][RANK_SETTING_SIZE], seed[RANK_SETTING_SIZE];
    size_t count = length_of(given);
    char **list = allocate(count + RANK_VARIABLES + MOST_DEFAULTS + 1, sizeof *list);
    for (size_t index = 0; index < count; index++)
        list[index] = given[index];
    if (record) {
        count = pe_is_tentative(this_pe->number) ? count : mark_as_job(list, count);
    } else {
        rank_variables(this_pe->number, job.npes, job.options.pes_per_node, settings);
        for (size_t index = 0; index < RANK_VARIABLES; index++)
            count = set(list, count, settings[index]);
    }
    /* Fortran holds its output back if that goes to a file, and a launcher's is a pipe. */
    if (objects_include("libgfortran."))
        count = set_default(list, count, "GFORTRAN_UNBUFFERED_PRECONNECTED=y");
    /* A run must repeat, and Python would draw a seed, and NumPy start threads. */
    if ((job.options.chaos || job.options.explore || job.options.replay) && is_python) {
        snprintf(seed, sizeof seed, "PYTHONHASHSEED=%d", this_pe->number + 1);
        count = set_default(list, count, seed);
        if (find(list, count, "OMP_NUM_THREADS=") == count)
            count = set_default(list, count, "OPENBLAS_NUM_THREADS=1");
    }
    char **own = copy_list(list, count);
    free(list);
    return own;
}
