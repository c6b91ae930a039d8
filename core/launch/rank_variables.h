/* The variables by which Open MPI and MPICH tell a process its rank. */
#pragma once

enum { RANK_VARIABLES = 6, RANK_SETTING_SIZE = 64 };

/* Each as NAME=VALUE. With no PEs per node, all are on one. */
void rank_variables(int rank, int npes, int per_node,
                    char settings[RANK_VARIABLES][RANK_SETTING_SIZE]);
