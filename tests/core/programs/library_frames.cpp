// Mistakes that happen within code of the compiler's or of shmemu's. The argument selects one.
#include <algorithm>
#include <memory>
#include <omp.h>
#include <shmem.h>
#include <string>
#include <vector>

static long lock, values[2];

static int element_of_none() noexcept
{
    return std::vector<int>().at(1); /* noexcept */
}

int main(int argc, char **argv)
{
    const std::string name = argc > 1 ? argv[1] : "";
    long *locks[] = {&lock};
    long *volatile nowhere = nullptr;
    shmem_init();
    if (name == "fill")
        std::fill(nowhere, nowhere + argc, argc); /* fill */
    if (name == "noexcept")
        return element_of_none();
    if (name == "deleter")
        std::unique_ptr<long, void (*)(void *)>(values, shmem_free).reset(); /* deleter */
    if (name == "for_each")
        std::for_each(locks, locks + 1, shmem_set_lock); /* for_each */
    if (name == "race" && shmem_my_pe() == 0)
        shmem_long_put_nbi(values, values, 1, 1);
    if (name == "race" && shmem_my_pe() == 0)
        std::fill(values, values + 1, argc); /* race */
    if (name == "omp") {
        omp_lock_t gate;
        omp_init_lock(&gate);
        for (int turn = 0; turn < 2; turn++)
            omp_set_lock(&gate); /* omp */
    }
    shmem_finalize();
}
