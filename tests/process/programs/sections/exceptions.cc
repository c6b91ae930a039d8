// Adds 10 to the sum of names.c, by way of an exception.
#include <iostream>
#include <mpi.h>
#include <stdexcept>
#include <string>

static thread_local std::string language = "C++";

int main(int argc, char **argv)
{
    int rank, sum = 0, *section, is_set;
    std::ios::sync_with_stdio(false);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &section, &is_set);
    try {
        sum = std::stoi("no number");
    } catch (const std::invalid_argument &) {
        sum = 10;
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    std::cout << language << ' ' << rank << ' ' << *section << ' ' << sum << '\n';
    return MPI_Finalize();
}
