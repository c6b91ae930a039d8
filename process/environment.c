#include "process/environment.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "process/image/objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { SETTING_SIZE = 64 };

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
    *count = (int)length_of(job.argv);
    return copy_list(job.argv, length_of(job.argv));
}

/* Returns the new count. */
static size_t set(char **list, size_t count, char *setting)
{
    size_t index = 0, length = strcspn(setting, "=") + 1;
    while (index < count && strncmp(list[index], setting, length) != 0)
        index++;
    list[index] = setting;
    return MAX(count, index + 1);
}

char **environment_variables(void)
{
    int rank = this_pe->number, per_node = job.options.pes_per_node;
    per_node = per_node ? per_node : job.npes;
    int local_rank = rank % per_node;
    const struct {
        const char *name;
        int value;
    } ranks[] = {{"PMI_RANK", rank},
                 {"PMI_SIZE", job.npes},
                 {"OMPI_COMM_WORLD_RANK", rank},
                 {"OMPI_COMM_WORLD_SIZE", job.npes},
                 {"OMPI_COMM_WORLD_LOCAL_RANK", local_rank},
                 {"OMPI_COMM_WORLD_LOCAL_SIZE", MIN(per_node, job.npes - (rank - local_rank))}};
    char settings[COUNT_OF(ranks)][SETTING_SIZE];
    size_t count = length_of(environ);
    char **list = allocate(count + COUNT_OF(ranks) + 1, sizeof *list);
    for (size_t index = 0; index < count; index++)
        list[index] = environ[index];
    for (size_t index = 0; index < COUNT_OF(ranks); index++) {
        snprintf(settings[index], SETTING_SIZE, "%s=%d", ranks[index].name, ranks[index].value);
        count = set(list, count, settings[index]);
    }
    /* Fortran holds its output back if that goes to a file, and a launcher's is a pipe. */
    if (objects_include("libgfortran.") && !getenv("GFORTRAN_UNBUFFERED_PRECONNECTED"))
        count = set(list, count, "GFORTRAN_UNBUFFERED_PRECONNECTED=y");
    char **own = copy_list(list, count);
    free(list);
    return own;
}
