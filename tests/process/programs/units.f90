! Each PE opens a file of its own as unit 10, and all then write.
program units
  use iso_c_binding
  interface
    subroutine shmem_init() bind(c)
    end subroutine
    subroutine shmem_barrier_all() bind(c)
    end subroutine
    subroutine shmem_finalize() bind(c)
    end subroutine
    integer(c_int) function shmem_my_pe() bind(c)
      import
    end function
  end interface
  character(len=8) :: name

  call shmem_init()
  write (name, '(a, i0)') 'unit', shmem_my_pe()
  open (10, file=name)
  call shmem_barrier_all()
  write (10, '(i0)') shmem_my_pe()
  if (shmem_my_pe() == 1) print '(a)', 'first'
  call shmem_barrier_all()
  if (shmem_my_pe() == 0) print '(a)', 'second'
  call shmem_finalize()
  stop
end program
