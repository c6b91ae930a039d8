/* Where SGI's SHMEM kept it. */
#include "../shmemx.h"
