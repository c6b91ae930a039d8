cmake_minimum_required(VERSION 3.10)
project(user Fortran)
find_package(MPI REQUIRED)
if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
    message(FATAL_ERROR "one of MPI's three Fortran forms is missing")
endif()

add_executable(total total.f90)
target_link_libraries(total MPI::MPI_Fortran)
