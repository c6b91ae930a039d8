// C++ names, for the reader of debug information.
#include <array>

namespace solver
{
std::array<int, 4> weights;

template <typename T> struct Halo {
    __attribute__((noinline)) void operator()(void (*visit)(void *), T value)
    {
        visit(&value);
        __asm__ volatile("" : : "r"(&value) : "memory");
    }
};
} // namespace solver

extern "C" void call_method(void (*visit)(void *))
{
    solver::Halo<long>()(visit, 1);
}
