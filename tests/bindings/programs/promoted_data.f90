! The modules of promoted.F90, in a file of their own.
module fields
    implicit none
    type point
        real :: mass
        real(4) :: charge
    end type
    type, extends(point) :: cell
        real, allocatable :: values(:)
    end type
    real, allocatable :: field(:, :)
    real :: first
end module

module hidden
    implicit none
    real, private :: twin
end module

module facade
    use hidden
    use fields, renamed => first
    implicit none
    real(4) :: twin
end module
