/* Where SGI's SHMEM kept it. */
#include "../shmem.h"
