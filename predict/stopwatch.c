/* The CPU clock takes a system call to read, and most stretches are shorter than that. So a short
 * one is measured by the wall clock: it cannot have lost its core to another process. */
#include "predict/stopwatch.h"

#include "core/system/os.h"

#include <sys/param.h>

enum { SHORT_NANOSECONDS = 10000 };

/* The way out of the library and back in, with its checks of arguments, takes about so many
 * readings of the clock. After a switch of threads the caches are cold, and it takes more. */
enum { READINGS_WHEN_WARM = 3, READINGS_WHEN_COLD = 12 };

/* How much more varies so widely that a cold stretch this short cannot be told from an empty one.
 */
enum { LEAST_COLD_NANOSECONDS = 1000 };

static double reading_time;

static THREAD_LOCAL struct {
    uint64_t cpu, wall; /* read together */
    uint64_t started;
    bool is_cold;
} watch;

uint64_t cpu_nanoseconds(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void stopwatch_calibrate(void)
{
    enum { TRIES = 8, READINGS = 32 };
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        uint64_t start = os_nanoseconds(), end = start;
        for (int reading = 0; reading < READINGS; reading++)
            end = os_nanoseconds();
        least = MIN(least, end - start);
    }
    reading_time = (double)least / READINGS;
}

void stopwatch_note_switch(void)
{
    watch.is_cold = true;
}

void stopwatch_start(_Atomic uint64_t *cpu)
{
    watch.started = os_nanoseconds();
    if (watch.is_cold || watch.started - watch.wall > SHORT_NANOSECONDS) {
        watch.cpu = cpu_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        atomic_store_explicit(cpu, watch.cpu, memory_order_relaxed);
        watch.started = watch.wall = os_nanoseconds();
    }
}

double stopwatch_stop(void)
{
    double taken = (double)(os_nanoseconds() - watch.started);
    if (taken > SHORT_NANOSECONDS) {
        double since_reading = (double)(cpu_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - watch.cpu);
        taken = MIN(taken, since_reading - (double)(watch.started - watch.wall));
    }
    if (watch.is_cold && taken < LEAST_COLD_NANOSECONDS)
        taken = 0;
    taken -= reading_time * (watch.is_cold ? READINGS_WHEN_COLD : READINGS_WHEN_WARM);
    watch.is_cold = false;
    return MAX(taken, 0);
}
