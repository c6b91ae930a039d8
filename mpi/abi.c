#include "mpi/abi.h"

const struct foreign_abi *_Atomic foreign_abi;
