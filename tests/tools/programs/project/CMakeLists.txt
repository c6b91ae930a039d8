cmake_minimum_required(VERSION 3.10)
project(user C)
find_package(MPI REQUIRED)

add_library(part SHARED part.c)
target_link_libraries(part MPI::MPI_C)
add_executable(user user.c)
target_link_libraries(user part MPI::MPI_C)

# As projects did before FindMPI had targets.
add_executable(user_of_variables user.c part.c)
target_include_directories(user_of_variables PRIVATE ${MPI_C_INCLUDE_PATH})
set_target_properties(user_of_variables PROPERTIES COMPILE_FLAGS "${MPI_C_COMPILE_FLAGS}"
                                                   LINK_FLAGS "${MPI_C_LINK_FLAGS}")
target_link_libraries(user_of_variables ${MPI_C_LIBRARIES})
