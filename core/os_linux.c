#include "core/os.h"

#include "core/memory.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

void os_sleep_on(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    int saved_errno = errno;
    struct timespec limit = {(time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                             (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
            nanoseconds == OS_FOREVER ? NULL : &limit);
    errno = saved_errno;
}

void os_wake_all(_Atomic uint32_t *word)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
    errno = saved_errno;
}

/* Where the kernel or a sandbox refuses, the sleeps that rely on it still time out. */
static void membarrier(int command)
{
    int saved_errno = errno;
    syscall(SYS_membarrier, command, 0, 0);
    errno = saved_errno;
}

void os_prepare_barrier_everywhere(void)
{
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void os_barrier_everywhere(void)
{
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

/* Reads up to two numbers, and leaves alone those that are not there. */
static void read_numbers(const char *folder, const char *name, long *first, long *second)
{
    char *path = format_text("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    if (fscanf(file, "%ld", first) == 1 && second && fscanf(file, "%ld", second) != 1)
        *second = 0;
    fclose(file);
}

static int limit_by_quota(int cores, long quota, long period)
{
    if (quota <= 0 || period <= 0 || quota / period >= cores)
        return cores;
    return quota < period ? 1 : (int)(quota / period);
}

/* Version 2: the quota of this process's cgroup and of each one above it. */
static int limit_by_unified_cgroups(int cores)
{
    static const char root[] = "/sys/fs/cgroup";
    char folder[PATH_MAX] = "", line[PATH_MAX - sizeof root];
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return cores;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, "%s%s", root, strtok_r(line + 3, "\n", &(char *){0}));
    fclose(file);

    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0') {
        long quota = 0, period = 0;
        read_numbers(folder, "cpu.max", &quota, &period);
        cores = limit_by_quota(cores, quota, period);
    }
    return cores;
}

/* Version 1, as a container sees it. */
static int limit_by_cpu_cgroup(int cores)
{
    long quota = 0, period = 0;
    read_numbers("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", &quota, NULL);
    if (quota > 0)
        read_numbers("/sys/fs/cgroup/cpu", "cpu.cfs_period_us", &period, NULL);
    return limit_by_quota(cores, quota, period);
}

int os_usable_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? CPU_SETSIZE : CPU_COUNT(&allowed);
    return limit_by_cpu_cgroup(limit_by_unified_cgroups(cores));
}

int os_current_core(void)
{
    return sched_getcpu();
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t os_nanoseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_process_cpu_nanoseconds(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

char *os_reserve(size_t size, size_t alignment)
{
    char *mapped =
        mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)mapped & (alignment - 1);
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + size, alignment - before);
    return mapped + before;
}

bool os_make_usable(char *start, size_t size)
{
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

size_t os_writable_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_DATA, &limit) ? SIZE_MAX : limit.rlim_cur;
}

void os_zero(char *start, size_t size)
{
    enum { WORTH_A_SYSTEM_CALL = 256 << 10 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t head = -(uintptr_t)start & (page - 1), tail = (uintptr_t)(start + size) & (page - 1);
    if (size >= WORTH_A_SYSTEM_CALL && !madvise(start + head, size - head - tail, MADV_DONTNEED)) {
        memset(start, 0, head);
        memset(start + size - tail, 0, tail);
    } else {
        memset(start, 0, size);
    }
}

void os_avoid_huge_pages(char *start, size_t size)
{
    madvise(start, size, MADV_NOHUGEPAGE);
}

void os_release(char *start, size_t size)
{
    munmap(start, size);
}
