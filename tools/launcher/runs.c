/* Runs of the job as children of the launcher. Every run gets the same input, hears the signals
 * that the launcher is sent, and dies with the launcher. */
#include "core/launch/messages.h"
#include "core/system/error_text.h"
#include "core/system/os_signals.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/ranks/descendants.h"
#include "tools/launcher/ranks/ranks.h"
#include "tools/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited_signals, original_mask;
static int interrupting_signal;
static bool is_in_gdb;

/* Shared with the child that runs ranks. If that is killed, their processes fall to the launcher.
 */
static struct report {
    struct run_report run;
    bool is_made;
} * report;

static off_t input_start = -1; /* when the input is a file; otherwise negative */
static int input_record = -1;  /* when it is a pipe, what has come so far; otherwise negative */

static int or_refuse(int result)
{
    if (result < 0)
        refuse("cannot start the next run: %s",
               errno == EAGAIN
                   ? "no more processes; the limits are `ulimit -u` and the cgroup's pids.max"
                   : error_text(errno));
    return result;
}

/* Ranks are also told when the launcher stops and goes on. */
static void hold_signals(bool has_ranks)
{
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP};
    /* If it came ignored, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&awaited_signals);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&awaited_signals, signals[i]);
    }
    if (has_ranks)
        sigaddset(&awaited_signals, SIGCONT);
    else
        sigdelset(&awaited_signals, SIGTSTP);
    sigprocmask(SIG_BLOCK, &awaited_signals, &original_mask);
}

static pid_t fork_dependant(void)
{
    pid_t launcher = getpid();
    pid_t child = or_refuse(fork());
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != launcher)
            raise(SIGKILL);
    }
    return child;
}

static void remember_input(void)
{
    struct stat status;
    bool is_pipe = !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);
    input_record = is_pipe ? or_refuse(memfd_create("input", MFD_CLOEXEC)) : -1;
    input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
}

/* The pipe may never end, so it is not read beforehand. A feeder sends what earlier runs were
 * given, then whatever else comes. splice moves bytes in one step, so killing it loses none. */
static pid_t start_feeder(int *input)
{
    enum { CHUNK = 1 << 16 };
    int ends[2];
    or_refuse(pipe2(ends, O_CLOEXEC));
    pid_t feeder = fork_dependant();
    if (feeder == 0) {
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        close(ends[0]);
        off_t sent = 0;
        ssize_t moved;
        do {
            moved = sendfile(ends[1], input_record, &sent, CHUNK);
            if (moved == 0)
                moved = splice(STDIN_FILENO, NULL, input_record, NULL, CHUNK, 0);
        } while (moved > 0);
        _exit(0);
    }
    close(ends[1]);
    *input = ends[0];
    return feeder;
}

/* In gdb, Ctrl-C only brings back the prompt. */
bool asks_to_stop(int signal_number)
{
    return signal_number == SIGHUP || signal_number == SIGQUIT || signal_number == SIGTERM ||
           (signal_number == SIGINT && !is_in_gdb);
}

static void pass_on_to_ranks(pid_t job, const siginfo_t *received)
{
    union sigval sender = {.sival_int = received->si_code == SI_KERNEL ? 0 : received->si_pid};
    if (received->si_signo != SIGCONT)
        sigqueue(job, received->si_signo, sender);
    if (received->si_signo != SIGTSTP)
        return;
    raise(SIGTSTP);
    unblock_signal(SIGTSTP);
    sigprocmask(SIG_BLOCK, &awaited_signals, NULL);
    sigqueue(job, SIGCONT, sender);
}

static int wait_for(pid_t job)
{
    int how;
    while (waitpid(job, &how, WNOHANG) == 0) {
        siginfo_t received;
        if (sigwaitinfo(&awaited_signals, &received) < 0 || received.si_signo == SIGCHLD)
            continue;
        if (asks_to_stop(received.si_signo))
            interrupting_signal = received.si_signo;
        /* The terminal sends its signals to a job as well. */
        if (report)
            pass_on_to_ranks(job, &received);
        else if (received.si_code != SI_KERNEL || received.si_signo == SIGALRM)
            kill(job, received.si_signo);
    }
    return how;
}

void prepare_runs(const struct request *request)
{
    is_in_gdb = request->wants_gdb;
    hold_signals(request->section_count);
    if (request->repeat || request->pe_counts.count > 1)
        remember_input();
    if (!request->section_count)
        return;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    or_refuse(report == MAP_FAILED ? -1 : 0);
}

bool runs_are_interrupted(void)
{
    return interrupting_signal;
}

static _Noreturn void become_run(const struct request *request)
{
    if (request->section_count) {
        *report = (struct report){run_ranks(request, &awaited_signals, &original_mask), true};
        _exit(0);
    }
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    execute(request->file, request->command);
}

static struct outcome collect_outcome(int how)
{
    if (report && report->is_made) {
        report->is_made = false;
        if (report->run.interruption)
            interrupting_signal = report->run.interruption;
        return report->run.outcome;
    }
    if (report)
        descendants_kill();
    return outcome_of_child(how);
}

struct outcome run_once(const struct request *request)
{
    int input = STDIN_FILENO;
    if (input_start >= 0)
        lseek(input, input_start, SEEK_SET);
    pid_t feeder = input_record >= 0 ? start_feeder(&input) : 0;
    pid_t job = fork_dependant();
    if (job == 0) {
        dup2(input, STDIN_FILENO);
        become_run(request);
    }
    int how = wait_for(job);
    if (feeder) {
        kill(feeder, SIGKILL);
        waitpid(feeder, NULL, 0);
        close(input);
    }
    struct outcome outcome = collect_outcome(how);
    /* Ranks that have handled the signal decide the status, as a program does that is run directly.
     */
    bool is_only_run = request->section_count && !request->repeat && request->pe_counts.count < 2;
    return has_failed(outcome) || is_only_run ? outcome
                                              : (struct outcome){.signal = interrupting_signal};
}

static _Noreturn void die_by(int number)
{
    /* A core file of the launcher would replace the job's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    raise(number);
    exit(128 + number);
}

void end_like(struct outcome outcome)
{
    if (outcome.signal)
        die_by(outcome.signal);
    exit(outcome.status);
}
