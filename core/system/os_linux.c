#include "core/system/os.h"

#include "core/system/cpu_quota.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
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

/* Since Linux 6.17 a process has a table of sleepers that is sized for its cores, and each wake
 * walks a chain of it. Other kernels refuse the request, and have a large table anyway. */
void os_expect_sleepers(int count)
{
    enum { FUTEX_HASH = 78, SET_SLOTS = 1, FEWEST_SLOTS = 16, SLOTS_PER_SLEEPER = 4 };
    unsigned long slots = FEWEST_SLOTS;
    while (slots < SLOTS_PER_SLEEPER * (unsigned long)count)
        slots *= 2;
    prctl(FUTEX_HASH, (unsigned long)SET_SLOTS, slots, 0UL, 0UL);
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

int os_usable_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? CPU_SETSIZE : CPU_COUNT(&allowed);
    return cores_within_quota(cores, "/proc/self/cgroup", "/sys/fs/cgroup");
}

int os_current_core(void)
{
    return (int)((unsigned)sched_getcpu() % OS_MAX_CORES);
}

int os_allowed_cores(int cores[OS_MAX_CORES])
{
    _Static_assert(OS_MAX_CORES == CPU_SETSIZE, "a set holds every core");
    cpu_set_t allowed;
    int count = 0;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (size_t core = 0; core < CPU_SETSIZE; core++)
            if (CPU_ISSET(core, &allowed))
                cores[count++] = (int)core;
    return count;
}

void os_move_to_core(int core)
{
    cpu_set_t allowed, only;
    CPU_ZERO(&only);
    CPU_SET((size_t)core, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        sched_setaffinity(0, sizeof only, &only) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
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

bool os_is_mapped(const void *address)
{
    uintptr_t page = (uintptr_t)address & -(uintptr_t)sysconf(_SC_PAGESIZE);
    return msync((void *)page, 1, MS_ASYNC) == 0 || errno != ENOMEM;
}

void os_release(char *start, size_t size)
{
    munmap(start, size);
}
