! Adds 100 to the sum of names.c, from a common block.
program commons
  use mpi
  implicit none
  integer :: rank, total, error
  integer(kind=MPI_ADDRESS_KIND) :: section
  logical :: is_set
  common /sums/ total
  total = 100
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, section, is_set, error)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  print '(a, 3(1x, i0))', 'Fortran', rank, section, total
  call MPI_Finalize(error)
end program
