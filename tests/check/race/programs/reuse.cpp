// reuse malloc|new|array: one section reads a block and frees it unseen, as a library would, and
// another gets the same block as the buffer of a nonblocking get. "early" deletes a buffer that is
// in use. With "thread_local", the tasks that one thread runs share a buffer of that thread's.
#include <cstdlib>
#include <shmem.h>
#include <string>
#include <vector>

extern "C" void __libc_free(void *block);

enum { COUNT = 37, SIZE = COUNT * sizeof(long) };
static long source[COUNT];

static void *allocate(const std::string &allocator)
{
    if (allocator == "new")
        return operator new(SIZE);
    if (allocator == "array")
        return new long[COUNT];
    return malloc(SIZE);
}

static bool block_is_reused(const std::string &allocator)
{
    void *first = nullptr, *second = nullptr;
#pragma omp parallel sections num_threads(1)
    {
#pragma omp section
        {
            first = allocate(allocator);
            static_cast<volatile long *>(first)[COUNT - 1] = 1;
            __libc_free(first);
        }
#pragma omp section
        {
            second = allocate(allocator);
            shmem_long_get_nbi(static_cast<long *>(second), source, COUNT, 0);
            shmem_quiet();
            __libc_free(second);
        }
    }
    return first == second;
}

static void fetch_in_tasks()
{
    static thread_local long buffer[COUNT];
#pragma omp parallel num_threads(1)
    for (int task = 0; task < 2; task++) {
#pragma omp task
        {
            shmem_long_get_nbi(buffer, source, COUNT, 0);
            shmem_quiet();
        }
    }
}

int main(int, char **argv)
{
    shmem_init();
    std::string scenario = argv[1];
    if (scenario == "early")
        shmem_long_put_nbi(source, std::vector<long>(COUNT).data(), COUNT, shmem_my_pe());
    else if (scenario == "thread_local")
        fetch_in_tasks();
    else if (!block_is_reused(scenario))
        return 1;
    shmem_finalize();
}
