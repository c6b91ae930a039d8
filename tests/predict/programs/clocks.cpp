/* Sleeps for an hour in each way that there is, and prints what each clock saw, in whole seconds.
 */
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <ctime>
#include <future>
#include <mpi.h>
#include <mutex>
#include <omp.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <thread>
#include <unistd.h>
#include <vector>

using namespace std::chrono;

static double seconds_on(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

static std::vector<double> readings()
{
    timeval day{};
    gettimeofday(&day, nullptr);
    return {MPI_Wtime(),
            omp_get_wtime(),
            seconds_on(CLOCK_MONOTONIC),
            seconds_on(CLOCK_REALTIME),
            static_cast<double>(day.tv_sec),
            static_cast<double>(time(nullptr)),
            duration<double>(steady_clock::now().time_since_epoch()).count(),
            duration<double>(system_clock::now().time_since_epoch()).count(),
            static_cast<double>(clock()) / CLOCKS_PER_SEC};
}

static void show(const char *name, void (*pass_time)())
{
    std::vector<double> before = readings();
    pass_time();
    std::vector<double> after = readings();
    printf("%s", name);
    for (size_t index = 0; index < before.size(); index++)
        printf(" %.0f", after[index] - before[index]);
    printf("\n");
}

static void sleep_in_each_way()
{
    timeval limit{600, 0};
    timespec length{200, 0};
    sleep(600);
    usleep(600000000);
    nanosleep(&length, nullptr);
    ppoll(nullptr, 0, &length, nullptr);
    pselect(0, nullptr, nullptr, nullptr, &length, nullptr);
    poll(nullptr, 0, 600000);
    select(0, nullptr, nullptr, nullptr, &limit);
    std::this_thread::sleep_until(steady_clock::now() + minutes(10));
}

static void watch_the_clock()
{
    for (double end = MPI_Wtime() + 1e-3; MPI_Wtime() < end;)
        continue;
}

/* The modelled clock is an hour ahead by now, and the kernel must not wait for that hour. */
static void let_a_wait_run_out()
{
    std::mutex mutex;
    std::condition_variable never;
    std::unique_lock<std::mutex> lock(mutex);
    never.wait_for(lock, milliseconds(2), [] { return false; });
    std::promise<void> unkept;
    unkept.get_future().wait_for(milliseconds(2));
}

/* On a network with a latency of 5 s. */
static void meet()
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    show("sleeps", sleep_in_each_way);
    show("watching", watch_the_clock);
    show("timeout", let_a_wait_run_out);
    show("barrier", meet);
    return MPI_Finalize();
}
