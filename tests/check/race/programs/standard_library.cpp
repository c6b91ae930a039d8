// standard_library [mended]: C++'s threads, futures, statics and atomics carry order.
#include <algorithm>
#include <atomic>
#include <future>
#include <shmem.h>
#include <thread>
#include <vector>

static long source[64];

static std::vector<long> fetched()
{
    std::vector<long> values(64);
    shmem_long_get_nbi(values.data(), source, values.size(), 0);
    shmem_quiet();
    return values;
}

static long shared_value()
{
    static const std::vector<long> values = fetched();
    return values[1];
}

int main(int argc, char **)
{
    shmem_init();
    std::atomic<long> sum{0};
    std::thread other([&] { sum.fetch_add(shared_value() + 2, std::memory_order_relaxed); });
    sum.fetch_add(shared_value() + 3, std::memory_order_relaxed);
    std::promise<std::vector<long>> promise;
    std::thread giver([&] { promise.set_value(fetched()); });
    std::vector<long> values = promise.get_future().get();
    giver.join();
    other.join();
    if (argc > 1)
        shmem_barrier_all();
    std::copy(values.begin(), values.end(), source);
    long expected = 4;
    bool is_right = !sum.compare_exchange_strong(expected, 0) && expected == 5;
    shmem_finalize();
    return !is_right;
}
