/* What the headers of MPICH 4 lack, as MPICH 5.0 has it. */
#pragma once

#include <mpi.h>

#if defined(MPICH) && MPI_VERSION == 4 && MPI_SUBVERSION == 0
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#define MPI_COMM_TYPE_RESOURCE_GUIDED 4
#define MPI_COMBINER_VALUE_INDEX 20
#define MPI_T_ERR_NOT_ACCESSIBLE 79
#define MPI_ERR_ERRHANDLER 80
#endif

#if defined(MPICH) && MPI_VERSION == 4
#define MPI_ERR_ABI 81
#undef MPI_INTEGER16
#define MPI_INTEGER16 0x4c001032
#define MPI_LOGICAL1 0x4c000147
#define MPI_LOGICAL2 0x4c000248
#define MPI_LOGICAL4 0x4c000449
#define MPI_LOGICAL8 0x4c00084a
#define MPI_LOGICAL16 0x4c00104b
#define MPI_REAL2 0x4c000226
#define MPI_COMPLEX4 0x4c00042e
#define MPIX_BFLOAT16 0x4c00024c
#endif
