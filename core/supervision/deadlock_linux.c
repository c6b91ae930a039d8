/* Reads /proc, whose files are described in proc(5). */
#include "core/supervision/deadlock_os.h"

#include "core/job/job.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Atomic unsigned shortages;

unsigned kernel_shortages(void)
{
    return shortages;
}

static void note_failure(void)
{
    shortages += errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

/* Without stdio, whose locks a stopped PE may hold. */
static bool read_file(const char *path, char *text, size_t capacity)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        note_failure();
        return false;
    }
    ssize_t length = read(file, text, capacity - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_thread_file(pid_t id, const char *name, char *text, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", id, name);
    return read_file(path, text, capacity);
}

/* Under an emulator, such as Docker's for another processor's images, /proc shows the system calls
 * as the real processor numbers them, and perhaps at other addresses. */
static struct host {
    long read, write, futex, restart;
    uintptr_t displacement;
} host = {SYS_read, SYS_write, SYS_futex, SYS_restart_syscall, 0};
static pthread_once_t is_host_known = PTHREAD_ONCE_INIT;

/* A thread that asks for its own call finds itself in read, with the buffer as an argument. */
static void identify_host(void)
{
    static const struct host x86_64 = {0, 1, 202, 219, 0}, aarch64 = {63, 64, 98, 128, 0};
    char text[256];
    long call;
    uintptr_t buffer;
    if (!read_thread_file(gettid(), "syscall", text, sizeof text) ||
        sscanf(text, "%ld %*x %" SCNxPTR, &call, &buffer) != 2 || call == SYS_read ||
        (call != x86_64.read && call != aarch64.read))
        return;
    host = call == x86_64.read ? x86_64 : aarch64;
    host.displacement = buffer - (uintptr_t)text;
}

static bool is_emulated(void)
{
    pthread_once(&is_host_known, identify_host);
    return host.read != SYS_read;
}

struct kernel_thread kernel_thread_state(pid_t id)
{
    pthread_once(&is_host_known, identify_host);
    char text[256];
    long call;
    uintptr_t word, operation, timeout;
    if (!read_thread_file(id, "syscall", text, sizeof text))
        return (struct kernel_thread){.state = KERNEL_UNKNOWN};
    if (sscanf(text, "%ld %" SCNxPTR " %" SCNxPTR " %*x %" SCNxPTR, &call, &word, &operation,
               &timeout) != 4)
        return (struct kernel_thread){.state = KERNEL_RUNNING};

    /* A timed wait that was interrupted goes on under another number, with the same arguments. */
    int command = (int)operation & FUTEX_CMD_MASK;
    bool is_futex = call == host.futex || (call == host.restart && timeout);
    if (!is_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return (struct kernel_thread){
            .state = KERNEL_IN_CALL,
            .is_printing = call == host.write && (word == STDOUT_FILENO || word == STDERR_FILENO)};
    return (struct kernel_thread){.state = KERNEL_ON_FUTEX,
                                  .word = word - host.displacement,
                                  .is_timed = timeout != 0,
                                  .is_private = (operation & FUTEX_PRIVATE_FLAG) != 0};
}

bool kernel_memory_is_private(uintptr_t word)
{
    enum { FILE_OR_SHARED_BIT = 61, SWAPPED_BIT = 62 }; /* the one above them: present */
    uint64_t page;
    int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    off_t at = (off_t)((word + host.displacement) / (uintptr_t)getpagesize() * sizeof page);
    bool is_told = pread(file, &page, sizeof page, at) == sizeof page;
    close(file);
    return is_told && page >> SWAPPED_BIT && !(page >> FILE_OR_SHARED_BIT & 1);
}

static bool says_asleep(const char *status)
{
    return strstr(status, "\nState:\tS");
}

bool kernel_thread_is_asleep(pid_t id)
{
    char text[512];
    return !read_thread_file(id, "status", text, sizeof text) || says_asleep(text);
}

bool kernel_thread_blocks(pid_t id, int signal_number)
{
    static const char field[] = "\nSigBlk:";
    char path[64], text[4096];
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", id, id); /* a child may ask too */
    const char *mask = read_file(path, text, sizeof text) ? strstr(text, field) : NULL;
    return mask && strtoull(mask + strlen(field), NULL, 16) >> (signal_number - 1) & 1;
}

bool kernel_thread_switches(pid_t id, uint64_t *switches)
{
    static const char counter[] = "voluntary_ctxt_switches:";
    char text[16384];
    if (!read_thread_file(id, "status", text, sizeof text) || !says_asleep(text))
        return false;
    *switches = 0;
    for (const char *at = strstr(text, counter); at; at = strstr(at + 1, counter))
        *switches += strtoull(at + strlen(counter), NULL, 10);
    return *switches > 0;
}

bool kernel_threads_all(bool (*test)(pid_t id, void *argument), void *argument)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder) {
        note_failure();
        return true;
    }
    bool holds = true;
    pid_t caller = gettid();
    for (const struct dirent *entry; holds && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        holds = !id || id == caller || test(id, argument);
    }
    closedir(folder);
    return holds;
}

static sighandler_t disregarded[NSIG];

static sighandler_t handler_of(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 ? action.sa_handler : SIG_DFL;
}

void kernel_disregard_present_handlers(void)
{
    for (int number = 1; number < NSIG; number++)
        disregarded[number] = handler_of(number);
}

static bool is_handled(int number)
{
    if (job.program->handles_signal)
        return job.program->handles_signal(number);
    sighandler_t handler = handler_of(number);
    return handler != SIG_DFL && handler != SIG_IGN && handler != disregarded[number];
}

static bool has_alarm(void)
{
    struct itimerval timer;
    return getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value);
}

static bool has_child(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Those of timer_create. An emulator numbers them in its own way, so there any may be running. */
static bool has_handled_timer(void)
{
    char text[16384];
    if (!read_file("/proc/self/timers", text, sizeof text))
        return false;
    for (const char *at = strstr(text, "ID:"); at; at = strstr(at + 1, "ID:")) {
        int id, number;
        struct itimerspec left;
        if (is_emulated())
            return true;
        if (sscanf(at, "ID: %d signal: %d", &id, &number) == 2 && is_handled(number) &&
            syscall(SYS_timer_gettime, id, &left) == 0 &&
            (left.it_value.tv_sec || left.it_value.tv_nsec))
            return true;
    }
    return false;
}

/* One that a child may send. */
static bool handles_request(void)
{
    bool handles = is_handled(SIGCHLD) || is_handled(SIGHUP) || is_handled(SIGINT) ||
                   is_handled(SIGTERM) || is_handled(SIGALRM);
    for (int number = SIGRTMIN; number <= SIGRTMAX && !handles; number++)
        handles = is_handled(number);
    return handles;
}

bool kernel_may_run_handler(void)
{
    return (is_handled(SIGALRM) && has_alarm()) || (handles_request() && has_child()) ||
           is_handled(SIGUSR1) || is_handled(SIGUSR2) || is_handled(SIGIO) || has_handled_timer();
}
