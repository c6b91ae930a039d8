#include "schedule/explore/workers.h"

#include "core/memory.h"
#include "core/output/handover.h"
#include "core/system/error_text.h"
#include "schedule/explore/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EVENTS_WORTH_RELEASING = 4096 };

struct slot_memory {
    struct slot slot;
    struct departure planned_departures[MOST_DEPARTURES], departures[MOST_DEPARTURES];
    struct step steps[MOST_EVENTS + 1];
    struct event events[MOST_EVENTS], untaken[MOST_UNTAKEN];
    int32_t causes[MOST_CAUSES];
};

static struct slot_memory *memory;
static size_t slot_count;
static int requests[2], results[2], kept_output[2], nowhere, signals = -1;
static pid_t workers[SLOTS];
static int worker_count, interruption;
static sigset_t original_mask;
static struct sigaction original_child_action;
static int own_descriptors[16];
static size_t own_count;

/* Out of the way of a standard stream that came closed. */
static int own(int descriptor)
{
    int moved = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (descriptor >= 0)
        close(descriptor);
    return own_descriptors[own_count++] = moved;
}

static bool open_pipe(int ends[2])
{
    return pipe(ends) == 0 && (ends[0] = own(ends[0])) >= 0 && (ends[1] = own(ends[1])) >= 0;
}

static pid_t fork_dependant(void)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
        raise(SIGKILL);
    return child;
}

static void become_run(struct slot *slot, struct input_feed *feed)
{
    if (feed->for_run >= 0)
        dup2(feed->for_run, STDIN_FILENO);
    for (int stream = 0; slot->audience != AUDIENCE_USER && stream < 2; stream++)
        dup2(slot->audience == AUDIENCE_LATER ? kept_output[stream] : nowhere, stream + 1);
    if (slot->audience != AUDIENCE_USER)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    input_end(feed);
    input_close();
    while (own_count)
        close(own_descriptors[--own_count]);
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

/* Its number stays taken until nobody can send it a signal by that. */
static void collect(struct slot *slot, pid_t run, struct input_feed *feed)
{
    slot->process = run;
    if (slot->is_cancelled)
        kill(run, SIGKILL);
    for (siginfo_t ended = {0}; !ended.si_pid;) {
        input_feed_until(feed, signals);
        (void)!read(signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo));
        waitid(P_PID, (id_t)run, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    slot->process = 0;
    waitpid(run, &slot->status, 0);
}

/* Returns only in a run. */
static struct slot *work(void)
{
    close(requests[1]);
    for (uint8_t index; read(requests[0], &index, 1) == 1;) {
        struct slot *slot = workers_slot(index);
        if (!slot->is_cancelled) {
            struct input_feed feed = input_begin();
            pid_t run = fork_dependant();
            if (run == 0) {
                become_run(slot, &feed);
                return slot;
            }
            if (run > 0)
                collect(slot, run, &feed);
            else
                slot->error = errno;
            input_end(&feed);
        }
        (void)!write(results[1], &index, 1);
    }
    _exit(0);
}

static int hold_signals(void)
{
    static const int held[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
    for (size_t index = 0; index < COUNT_OF(held); index++) {
        struct sigaction action;
        if (!sigaction(held[index], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&set, held[index]);
    }
    sigprocmask(SIG_BLOCK, &set, &original_mask);
    return signalfd(-1, &set, 0);
}

static bool refuse_to_start(void)
{
    fprintf(stderr, "shmemu: --explore cannot start its runs: %s; see `ulimit -u -v -n`\n",
            error_text(errno));
    return false;
}

static void lay_out(struct slot_memory *own_memory)
{
    struct slot *slot = &own_memory->slot;
    slot->plan =
        (struct plan){.steps = own_memory->steps, .departures = own_memory->planned_departures};
    slot->record = (struct record){.events = own_memory->events,
                                   .untaken = own_memory->untaken,
                                   .causes = own_memory->causes,
                                   .departures = own_memory->departures};
    slot->transcript = -1;
}

bool workers_start(int count, struct slot **run)
{
    /* Most of the address space is for the runs. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    slot_count = MAX(MIN(limit.rlim_cur / 4 / sizeof *memory, SLOTS), 2);
    memory = mmap(NULL, slot_count * sizeof *memory, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || !input_open() || !open_pipe(requests) || !open_pipe(results) ||
        (kept_output[0] = own(handover_file_new())) < 0 ||
        (kept_output[1] = own(handover_file_new())) < 0 ||
        (nowhere = own(open("/dev/null", O_WRONLY))) < 0 || (signals = own(hold_signals())) < 0)
        return refuse_to_start();
    madvise(memory, slot_count * sizeof *memory, MADV_DONTDUMP);
    fflush(NULL);
    for (; worker_count < MIN(count, SLOTS); worker_count++) {
        pid_t worker = workers[worker_count] = fork_dependant();
        if (worker < 0)
            return worker_count || refuse_to_start();
        if (worker == 0) {
            *run = work();
            break;
        }
    }
    return true;
}

void workers_stop(void)
{
    close(requests[1]);
    while (worker_count)
        waitpid(workers[--worker_count], NULL, 0);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

size_t workers_slot_count(void)
{
    return slot_count;
}

struct slot *workers_slot(size_t index)
{
    if (!memory[index].slot.plan.steps)
        lay_out(&memory[index]);
    return &memory[index].slot;
}

static void release_pages(void *start, void *end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *first = (char *)round_up((uintptr_t)start, page);
    madvise(first, (size_t)((char *)end - first) / page * page, MADV_REMOVE);
}

void workers_submit(struct slot *slot)
{
    struct slot_memory *own_memory = CONTAINER_OF(slot, struct slot_memory, slot);
    struct record *record = &slot->record;
    if (record->event_count > EVENTS_WORTH_RELEASING)
        release_pages(own_memory->events, own_memory + 1);
    record->event_count = record->untaken_count = record->cause_count = 0;
    record->departure_count = 0;
    record->facts = (struct run_facts){0};
    if (slot->keeps_transcript && slot->transcript < 0) {
        slot->transcript = handover_file_new();
        char *path = handover_file_path(slot->transcript);
        snprintf(slot->transcript_path, sizeof slot->transcript_path, "%s", path);
        free(path);
    }
    for (int stream = 0; slot->audience == AUDIENCE_LATER && stream < 2; stream++) {
        (void)!ftruncate(kept_output[stream], 0);
        lseek(kept_output[stream], 0, SEEK_SET);
    }
    slot->is_cancelled = false;
    slot->is_under_way = true;
    slot->error = slot->status = 0;
    (void)!write(requests[1], &(uint8_t){(uint8_t)(own_memory - memory)}, 1);
}

/* The terminal sends its signals to the runs as well. */
static void take_signal(const struct slot *awaited)
{
    struct signalfd_siginfo received;
    if (read(signals, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGCHLD) {
        /* It has said why. */
        if (received.ssi_code == CLD_EXITED && received.ssi_status == STATUS_REFUSED)
            _exit(STATUS_REFUSED);
        if (received.ssi_code != CLD_KILLED && received.ssi_code != CLD_DUMPED)
            return;
        fputs("shmemu: a worker of --explore was killed; memory may have run out\n", stderr);
        _exit(STATUS_REFUSED);
    }
    interruption = (int)received.ssi_signo;
    pid_t run = awaited->process;
    if (run && received.ssi_code != SI_KERNEL)
        kill(run, interruption);
}

bool workers_await(struct slot *slot, int milliseconds)
{
    while (slot->is_under_way) {
        struct pollfd watched[] = {{results[0], POLLIN, 0}, {signals, POLLIN, 0}};
        if (poll(watched, 2, milliseconds) == 0)
            return false;
        if (watched[1].revents) {
            take_signal(slot);
            return false;
        }
        uint8_t ended[SLOTS];
        for (ssize_t count = watched[0].revents ? read(results[0], ended, SLOTS) : 0; count > 0;)
            workers_slot(ended[--count])->is_under_way = false;
    }
    return true;
}

void workers_finish(struct slot *slot)
{
    while (!workers_await(slot, -1))
        continue;
}

void workers_cancel(struct slot *slot)
{
    slot->is_cancelled = true;
    pid_t run = slot->process;
    if (run)
        kill(run, SIGKILL);
}

int workers_interruption(void)
{
    return interruption;
}

void workers_show_kept_output(void)
{
    char bytes[1 << 16];
    for (int stream = 0; stream < 2; stream++) {
        ssize_t count;
        for (off_t at = 0; (count = pread(kept_output[stream], bytes, sizeof bytes, at)) > 0;
             at += count)
            fwrite(bytes, 1, (size_t)count, stream ? stderr : stdout);
        fflush(stdout);
    }
}

struct outcome outcome_of(const struct slot *slot)
{
    if (WIFSIGNALED(slot->status))
        return (struct outcome){128 + WTERMSIG(slot->status), WTERMSIG(slot->status)};
    return (struct outcome){WEXITSTATUS(slot->status), 0};
}
