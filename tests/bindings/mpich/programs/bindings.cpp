// The C++ bindings of MPI-2, which MPICH still has.
#include <cstdio>
#include <mpi.h>

#ifdef MPICH
static int copy(const MPI::Comm &, int, void *, void *, void *, bool &)
{
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    if (argc > 1)
        MPI::Comm::Create_keyval(copy, nullptr, nullptr);
    int one = 1, sum = 0;
    MPI::COMM_WORLD.Allreduce(&one, &sum, 1, MPI::INT, MPI::SUM);
    std::printf("%d\n", sum);
    MPI::Finalize();
}
#endif
