// A mistake inside C++ names.
#include <shmem.h>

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

int main()
{
    shmem_init();
    solver::Halo<int>().exchange(shmem_n_pes(), "");
    shmem_finalize();
}
