! The included files are generated: the routines from mpi/routines, and the constants from mpi.h.

#include "labels.inc"

! The routines whose buffers outlast the call take descriptors, and so have link names that end in
! _fts. They are renamed and not made generic, which would refuse an element as an array argument.
module shmemu_mpi_fts
    use shmemu_mpi_shared
    implicit none
#include "fts_routines.inc"
end module

module mpi
#include "fts_names.inc"
    implicit none
#include "mpi_constants.inc"
#include "mpi_routines.inc"
end module
