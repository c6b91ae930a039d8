/* Where SGI's SHMEM kept its headers. */
#include "../pshmem.h"
