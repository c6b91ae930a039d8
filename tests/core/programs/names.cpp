// A mistake inside C++ names or, with an argument, an exception.
#include <shmem.h>
#include <vector>

namespace solver
{
template <typename Value> struct Halo {
    void exchange(int pe, const char *) const
    {
        shmem_int_p(&edge, Value(1), pe); /* exchange */
    }
    static Value edge;
};
template <typename Value> Value Halo<Value>::edge;
} // namespace solver

int main(int argc, char **)
{
    shmem_init();
    if (argc > 1)
        return std::vector<int>(2).at(5); /* throw */
    solver::Halo<int>().exchange(shmem_n_pes(), "");
    shmem_finalize();
}
