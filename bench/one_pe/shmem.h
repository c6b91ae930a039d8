/* As much of OpenSHMEM as the stencil needs on one PE, so that it builds as a serial program. */
#pragma once

#include <stdlib.h>

#define shmem_init() ((void)0)
#define shmem_finalize() ((void)0)
#define shmem_barrier_all() ((void)0)
#define shmem_my_pe() 0
#define shmem_n_pes() 1
#define shmem_malloc malloc
#define shmem_long_g(source, pe) (*(source))
#define shmem_double_g(source, pe) (*(source))
#define shmem_double_put(dest, source, count, pe) abort()
