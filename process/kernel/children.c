#include "process/kernel/children.h"

#include "core/supervision/signals.h"
#include "process/dlopen/originals.h"
#include "process/image/copies.h"
#include "process/kernel/cpu_time.h"
#include "process/kernel/limits.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/signals/delivery.h"
#include "process/state.h"
#include "process/tasks.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { FIRST_NAP_MICROSECONDS = 100, LONGEST_NAP_MICROSECONDS = 5000 };

/* Signal handlers read the list, so an entry is never freed: with the ID 0 it is there to be taken
 * again. */
struct child {
    _Atomic pid_t id;
    _Atomic pid_t last_id; /* a signal may arrive after its sender has been waited for */
    _Atomic pid_t maker;   /* the thread, which is its parent to __WNOTHREAD */
    _Atomic int reported;  /* the si_code of its last SIGCHLD */
    struct child *next;
};

/* A child may send a signal before its parent has listed it. */
static _Atomic int forks_under_way;

static THREAD_LOCAL volatile bool is_interrupted;

static struct child *find(const struct process_pe *state, pid_t id)
{
    struct child *child = state->children;
    while (child && child->id != id)
        child = child->next;
    return child;
}

/* Not from malloc: a child of vfork calls this, which may be killed at any time, and under
 * qemu-user has a copy of the locks that other threads held. NULL if there is no memory. */
static struct child *take_entry(struct process_pe *state, pid_t id)
{
    struct child *child = state->children;
    while (child && !atomic_compare_exchange_strong(&child->id, &(pid_t){0}, id))
        child = child->next;
    if (child)
        return child;
    child = mmap(NULL, sizeof *child, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (child == MAP_FAILED)
        return NULL;
    child->id = id;
    child->next = state->children;
    while (!atomic_compare_exchange_weak(&state->children, &child->next, child))
        continue;
    return child;
}

static void add(pid_t id)
{
    struct child *child = take_entry(own_state(), id);
    if (!child)
        return;
    child->reported = 0;
    child->last_id = id;
    child->maker = this_thread->kernel_id;
}

static void report(struct pe *pe, struct child *child, siginfo_t *news)
{
    bool is_end = news->si_code != CLD_STOPPED && news->si_code != CLD_CONTINUED;
    bool is_new = !child || atomic_exchange(&child->reported, news->si_code) != news->si_code;
    news->si_signo = SIGCHLD;
    if (is_new && (is_end || !(actions_get(pe, SIGCHLD).sa_flags & SA_NOCLDSTOP)))
        delivery_post(pe, news);
}

static bool heeds_children(const struct pe *pe)
{
    return actions_get(pe, SIGCHLD).sa_handler != SIG_DFL ||
           pe->process->watched_signals & signal_bit(SIGCHLD);
}

static void look_at(struct pe *pe, struct child *child)
{
    struct sigaction action = actions_get(pe, SIGCHLD);
    siginfo_t news = {0};
    pid_t id = child->id;
    if (!id ||
        waitid(P_PID, (id_t)id, &news, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT) ||
        !news.si_pid)
        return;
    if ((action.sa_handler == SIG_IGN || action.sa_flags & SA_NOCLDWAIT) &&
        waitpid(id, NULL, WNOHANG) == id)
        child->id = 0;
    if (action.sa_handler != SIG_IGN)
        report(pe, child, &news);
}

static void report_to(struct pe *pe)
{
    for (struct child *child = pe->process->children; child && heeds_children(pe);
         child = child->next)
        look_at(pe, child);
}

void children_report(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        report_to(&job.pes[pe]);
}

bool children_include(const struct pe *pe, pid_t id)
{
    return find(pe->process, id);
}

struct pe *children_parent_of(pid_t id)
{
    for (bool is_last_try = false; id > 0 && !is_last_try; sched_yield()) {
        is_last_try = !forks_under_way;
        for (int pe = 0; pe < job.npes; pe++)
            for (struct child *child = job.pes[pe].process->children; child; child = child->next)
                if (child->last_id == id)
                    return &job.pes[pe];
    }
    return NULL;
}

/* The original's fork, since the allocator's locks are there. */
pid_t children_fork(void)
{
    if (!is_in_pe())
        return fork();
    if (!limits_allow_task()) {
        errno = EAGAIN;
        return -1;
    }
    sigset_t mask;
    before_synchronizing();
    originals_lock();
    copies_hold();
    block_all_signals(&mask);
    forks_under_way++;
    pthread_mutex_lock(&job.threads_lock);
    pid_t id = fork();
    int error = errno;
    pthread_mutex_unlock(&job.threads_lock);
    if (id > 0)
        add(id);
    forks_under_way--;
    copies_let_go();
    originals_unlock();
    if (id == 0) {
        job.is_forked_copy = true;
        actions_enter_child();
        limits_enter_fork();
    } else {
        report_to(this_pe);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = error;
    return id;
}

/* Until then such a child shares the PE's memory. */
void children_prepare_exec(void)
{
    if (has_own_state() && getppid() == job_pid && !find(own_state(), getpid()))
        add(getpid());
    actions_enter_child();
    limits_prepare_exec();
}

void children_interrupt_wait(void)
{
    is_interrupted = true;
}

static bool needs_list(void)
{
    bool needs = own_state()->thread_count > 1;
    for (const struct child *child = own_state()->children; child; child = child->next)
        needs |= child->id && child->maker != this_thread->kernel_id;
    return needs;
}

/* __WNOTHREAD keeps a wait from other PEs' children, and also from those that this PE's other
 * threads have or may yet have. If there are such threads, this waits for any child on the list,
 * and returns it or -1. Otherwise it returns 0. */
static pid_t choose(pid_t group, int options)
{
    is_interrupted = false;
    for (useconds_t nap = FIRST_NAP_MICROSECONDS; needs_list();
         nap = MIN(2 * nap, LONGEST_NAP_MICROSECONDS)) {
        pid_t last = 0;
        for (struct child *child = own_state()->children; child; child = child->next) {
            siginfo_t news = {0};
            pid_t id = child->id;
            if (!id || (group && getpgid(id) != group) ||
                waitid(P_PID, (id_t)id, &news, options | WNOHANG | WNOWAIT) != 0)
                continue;
            if (news.si_pid)
                return id;
            last = id;
        }
        if (!last || options & WNOHANG)
            return last;
        if (is_interrupted) {
            errno = EINTR;
            return -1;
        }
        usleep(nap);
    }
    return 0;
}

static void note_news(siginfo_t news, const struct rusage *usage)
{
    struct child *child = find(own_state(), news.si_pid);
    if (heeds_children(this_pe))
        report(this_pe, child, &news);
    if (news.si_code == CLD_STOPPED || news.si_code == CLD_CONTINUED)
        return;
    cpu_time_add_child(usage);
    if (child)
        child->id = 0;
}

static siginfo_t news_of(pid_t id, int status)
{
    siginfo_t news = {.si_code = WIFEXITED(status)      ? CLD_EXITED
                                 : WIFSTOPPED(status)   ? CLD_STOPPED
                                 : WIFCONTINUED(status) ? CLD_CONTINUED
                                 : WCOREDUMP(status)    ? CLD_DUMPED
                                                        : CLD_KILLED};
    news.si_pid = id;
    news.si_uid = getuid();
    news.si_status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    return news;
}

pid_t children_wait(pid_t id, int *status, int options, struct rusage *usage)
{
    if (!is_in_pe())
        return wait4(id, status, options, usage);
    int own_status;
    struct rusage own_usage;
    before_synchronizing();
    id = id < -1 && pe_with_id(-id) == this_pe ? 0 : id; /* its group is the job's */
    pid_t found;
    do {
        pid_t chosen = id > 0 ? id : choose(id == -1 ? 0 : id ? -id : getpgrp(), options | WEXITED);
        found = chosen < 0 ? -1
                           : wait4(chosen ? chosen : id, &own_status,
                                   options | (chosen ? 0 : __WNOTHREAD), &own_usage);
        if (found <= 0)
            return found;
        note_news(news_of(found, own_status), &own_usage);
    } while (actions_get(this_pe, SIGCHLD).sa_handler == SIG_IGN &&
             (WIFEXITED(own_status) || WIFSIGNALED(own_status)));
    if (status)
        *status = own_status;
    if (usage)
        *usage = own_usage;
    return found;
}

static int own_waitid(idtype_t type, id_t id, siginfo_t *result, int options)
{
    if (!is_in_pe())
        return waitid(type, id, result, options);
    id = type == P_PGID && pe_with_id((pid_t)id) == this_pe ? 0 : id;
    if (type == P_ALL || type == P_PGID) {
        pid_t chosen = choose(type == P_ALL ? 0 : id ? (pid_t)id : getpgrp(), options);
        if (chosen < 0)
            return -1;
        options |= chosen ? 0 : __WNOTHREAD;
        type = chosen ? P_PID : type;
        id = chosen ? (id_t)chosen : id;
    }
    siginfo_t news = {0};
    struct rusage usage = {0};
    if (syscall(SYS_waitid, type, id, &news, options, &usage) != 0)
        return -1;
    if (news.si_pid && !(options & WNOWAIT))
        note_news(news, &usage);
    if (result)
        *result = news;
    return 0;
}

/* What the PE has printed comes before what its child prints. */
#define SPAWNING_CALL(type, name, parameters, arguments) \
    static type own_##name parameters                    \
    {                                                    \
        before_synchronizing();                          \
        return OWN_LIBC(name) arguments;                 \
    }
#define SPAWN_PARAMETERS                                                      \
    (pid_t * id, const char *path, const posix_spawn_file_actions_t *actions, \
     const posix_spawnattr_t *attributes, char *const *argv, char *const *environment)

SPAWNING_CALL(int, system, (const char *command), (command))
SPAWNING_CALL(FILE *, popen, (const char *command, const char *mode), (command, mode))
SPAWNING_CALL(int, posix_spawn, SPAWN_PARAMETERS,
              (id, path, actions, attributes, argv, environment))
SPAWNING_CALL(int, posix_spawnp, SPAWN_PARAMETERS,
              (id, path, actions, attributes, argv, environment))

const struct replacement child_replacements[] = {
    REPLACE(waitid, own_waitid),
    REPLACE(system, own_system),
    REPLACE(popen, own_popen),
    REPLACE(posix_spawn, own_posix_spawn),
    REPLACE(posix_spawnp, own_posix_spawnp),
    {0},
};
