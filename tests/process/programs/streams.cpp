// C++ in a PE: stream state, exceptions, statics and threads.
#include "scenario.h"

#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

struct witness {
    std::string name;
    ~witness()
    {
        std::cout << name << " of " << me << " goes\n";
    }
};

static witness global{"the global"};

template <typename Number> static Number &total()
{
    static Number value;
    return value;
}

static void objects()
{
    static thread_local witness local{"the thread's"};
    try {
        total<int>() += me;
        throw std::runtime_error(local.name + " mistake");
    } catch (const std::exception &error) {
        std::cout << error.what();
        shmem_barrier_all();
        std::cout << ' ' << total<int>() << std::endl;
    }
    std::thread([] { std::cerr << shmem_my_pe() << local.name << '\n'; }).join();
    std::string word;
    std::cin >> word;
    std::cout << word << std::cin.eof() << '\n';
}

static void formats()
{
    std::ios::sync_with_stdio(false);
    std::cout << std::setprecision(me + 2) << "pi" << std::flush;
    shmem_barrier_all();
    std::cout << 3.14159265 << '\n';
}

static void long_lines()
{
    std::ios::sync_with_stdio(false);
    for (int count = 1; count <= 300000; count++) {
        std::cout << (count % 100000 ? char('a' + me) : '\n');
        if (count % 7001 == 0)
            shmem_barrier_all();
    }
}

static void aborts()
{
    std::ios::sync_with_stdio(false);
    std::cout << "a line\nand half of " << me;
    shmem_barrier_all();
    if (me == 1)
        abort();
}

int main(int, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(objects), SCENARIO(formats), SCENARIO(long_lines), SCENARIO(aborts), {}};
    return run_scenario(scenarios, argv[1]);
}
