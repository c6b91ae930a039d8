/* A PE is charged only with the CPU time that it uses and the ticks at which it is found asleep. A
 * loaded machine adds to neither, and so changes no run. */
#include "predict/overseer.h"

#include "core/job/ending.h"
#include "core/supervision/deadlock.h"
#include "core/supervision/deadlock_os.h"
#include "predict/baton.h"
#include "predict/waiters.h"
#include "schedule/spin_probe.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

enum {
    MILLISECOND = 1000000,
    TICK = 10 * MILLISECOND,
    /* Once a job has shown that its PEs wait outside the library, it gets no more patience. */
    QUICK_TICK = MILLISECOND / 5,
    PATIENCE = 1000 * MILLISECOND,
    PATIENCE_WHEN_ENDING = PATIENCE / 4,
};

struct account {
    const struct modelled_pe *pe;
    uint64_t steps, cpu; /* at the last tick */
    uint64_t computing, asleep, stuck;
    uint64_t tick;
    bool has_found_sleeper, is_hurried;
};

static pthread_t handle;
static _Atomic bool is_stopped;
static _Atomic int first_unordered;

/* A pager that holds the output up would hold the others up too. */
static bool is_idle(const struct player *player)
{
    return player->has_ended ||
           (kernel_thread_is_asleep(player->kernel_id) &&
            (job_end_is_requested() || !kernel_thread_state(player->kernel_id).is_printing));
}

static bool are_all_idle(const struct modelled_pe *pe)
{
    for (const struct player *helper = pe->helpers; helper; helper = helper->next_helper)
        if (!is_idle(helper))
            return false;
    return is_idle(&pe->main);
}

static void charge(struct account *account, const struct modelled_pe *pe)
{
    uint64_t cpu = pe_cpu_nanoseconds(pe);
    if (account->cpu && cpu > account->cpu)
        account->computing += cpu - account->cpu;
    else if (account->cpu && are_all_idle(pe))
        account->asleep += account->tick;
    account->cpu = MAX(cpu, 1);
    if (account->computing >= TICK / 2 && !pe->helpers && !pe->main.has_ended && spinning_pe < 0)
        spin_probe_start(pe->main.thread);
}

static struct ruling detach_for_good(const struct modelled_pe *pe)
{
    atomic_compare_exchange_strong(&first_unordered, &(int){-1}, pe->number);
    return (struct ruling){true, -1};
}

static struct ruling ruling_on(struct account *account, const struct modelled_pe *pe)
{
    uint64_t patience = job_end_is_requested() ? PATIENCE_WHEN_ENDING : PATIENCE;
    if (spin_probe_finds_spin())
        atomic_compare_exchange_strong(&spinning_pe, &(int){-1}, pe->number);
    account->has_found_sleeper |= account->asleep >= patience;
    account->is_hurried |=
        job_end_is_requested() && account->computing + account->asleep >= patience;
    if (spinning_pe >= 0 || account->is_hurried || (account->asleep && account->has_found_sleeper))
        return detach_for_good(pe);
    if (account->computing < patience)
        return (struct ruling){0};
    /* It may compute, or spin and count. Either way nothing later than its present happens. */
    if (job.options.no_compute)
        return detach_for_good(pe);
    return (struct ruling){true, pe->main.time + compute_time((double)pe_stretch_so_far(pe))};
}

static struct ruling judge(struct baton_holder holder, void *context)
{
    struct account *account = context;
    if (holder.pe != account->pe || holder.steps != account->steps || !holder.pe) {
        spin_probe_stop();
        account->pe = holder.pe;
        account->steps = holder.steps;
        account->cpu = account->computing = account->asleep = account->stuck = 0;
        return (struct ruling){0};
    }
    if (!holder.is_outside) {
        account->stuck += job_end_is_requested() ? account->tick : 0;
        return (struct ruling){0};
    }
    if (!holder.holds_others_up && !job_end_is_requested())
        return (struct ruling){0};
    charge(account, holder.pe);
    return ruling_on(account, holder.pe);
}

static void *oversee(void *unused)
{
    pthread_setname_np(pthread_self(), "predictor");
    deadlock_ignore_this_thread();
    struct account account = {.tick = TICK};
    for (uint32_t seen = stray_rings; !is_stopped && !job.is_over;) {
        uint64_t began = os_nanoseconds();
        bool is_quick = spinning_pe >= 0 || account.has_found_sleeper || account.is_hurried;
        uint64_t tick = is_quick && baton_is_held() ? QUICK_TICK : TICK;
        os_sleep_on(&stray_rings, seen, tick);
        seen = stray_rings;
        account.tick = MIN(tick, os_nanoseconds() - began);
        if (!job.is_over)
            baton_judge(judge, &account);
        /* A thread has crashed inside the library, and the job is to end without it. */
        if (account.stuck >= PATIENCE_WHEN_ENDING)
            baton_abolish();
    }
    spin_probe_stop();
    baton_abolish();
    return unused;
}

bool overseer_start(void)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    is_stopped = false;
    first_unordered = -1;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&handle, NULL, oversee, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fprintf(stderr, "shmemu: --machine cannot start its thread (%s); see `ulimit -u`\n",
                strerror(error));
    return !error;
}

void overseer_stop(void)
{
    is_stopped = true;
    stray_rings++;
    os_wake_all(&stray_rings);
    if (!job.program->owns_process)
        pthread_join(handle, NULL);
}

int overseer_first_unordered(void)
{
    return first_unordered;
}
