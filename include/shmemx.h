/* The standard has every implementation keep its extensions here. shmemu has none, so that what
 * runs on it runs on a cluster. */
#include "shmem.h"
