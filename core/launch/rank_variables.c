#include "core/launch/rank_variables.h"

#include <stdio.h>
#include <sys/param.h>

void rank_variables(int rank, int npes, int per_node,
                    char settings[RANK_VARIABLES][RANK_SETTING_SIZE])
{
    per_node = per_node ? per_node : npes;
    int local_rank = rank % per_node;
    const struct {
        const char *name;
        int value;
    } variables[RANK_VARIABLES] = {
        {"PMI_RANK", rank},
        {"PMI_SIZE", npes},
        {"OMPI_COMM_WORLD_RANK", rank},
        {"OMPI_COMM_WORLD_SIZE", npes},
        {"OMPI_COMM_WORLD_LOCAL_RANK", local_rank},
        {"OMPI_COMM_WORLD_LOCAL_SIZE", MIN(per_node, npes - (rank - local_rank))}};
    for (int index = 0; index < RANK_VARIABLES; index++)
        snprintf(settings[index], RANK_SETTING_SIZE, "%s=%d", variables[index].name,
                 variables[index].value);
}
