# With the wrapper as the compiler it builds ring; with any other it finds MPI and builds ranks.
cmake_minimum_required(VERSION 3.10)
project(user C)

if(CMAKE_C_COMPILER MATCHES "oshcc$")
    add_executable(ring ring.c)
else()
    find_package(MPI 4.1 REQUIRED)
    add_executable(ranks ranks.c)
    target_link_libraries(ranks MPI::MPI_C)
    add_custom_target(run COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:ranks>)
endif()
