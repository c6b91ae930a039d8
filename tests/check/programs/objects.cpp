/* Correct with no argument. One makes a count too large, and two pass a vector for its data. */
#include <array>
#include <mpi.h>
#include <vector>

struct Empty {
};

struct Point : Empty {
    double x, y;
};

static void share(const void *buffer, int count, MPI_Datatype type)
{
    MPI_Bcast(const_cast<void *>(buffer), count, type, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Point point{};
    std::array<float, 4> floats{};
    std::vector<double> doubles(10);
    share(&point, 2, MPI_DOUBLE);
    share(floats.data(), 4, MPI_FLOAT);
    share(doubles.data(), argc == 2 ? 11 : 10, MPI_DOUBLE);
    if (argc == 3)
        share(&doubles, 2, MPI_DOUBLE);
    MPI_Finalize();
}
