#include "tools/launcher/ranks/ranks.h"

#include "core/launch/echo.h"
#include "core/launch/messages.h"
#include "core/output/pe_list.h"
#include "core/system/error_text.h"
#include "core/system/os_signals.h"
#include "tools/launcher/ranks/arrivals.h"
#include "tools/launcher/ranks/descendants.h"
#include "tools/launcher/ranks/hosting.h"
#include "tools/launcher/ranks/jobs.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/launcher/ranks/server.h"
#include "tools/launcher/ranks/spawn.h"
#include "tools/launcher/ranks/verdicts.h"
#include "tools/tool.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long processes may take to end by themselves: the other ranks after one has failed, so that
 * each can say why; what the ranks have left behind without their output; and any after SIGTERM. */
static const double grace = 1;
enum { LONG_WAIT_SECONDS = 10 };

struct rank {
    pid_t process; /* 0 once it has ended */
    const struct section *section;
    struct outcome outcome;
    double ended_at;
};

static const struct request *request;
static struct options options;
static struct rank *ranks;
static int live_count;
static pid_t launcher;
static bool has_children = true, is_orphaned;
static double last_activity; /* when a rank last ended, or a job was last seen */
static int interruption;

static const struct rank *culprit; /* the first that has failed by itself */
static struct outcome passed_on;   /* of the first job whose failure a rank has made its own */
static struct outcome verdict;     /* the launcher's */
static bool is_decided;

static int as_status(struct outcome outcome)
{
    return outcome.signal ? 128 + outcome.signal : outcome.status;
}

static void note_end(struct rank *rank, int how)
{
    rank->process = 0;
    rank->outcome = outcome_of_child(how);
    last_activity = rank->ended_at = events_now();
    live_count--;
    if (is_decided || !has_failed(rank->outcome))
        return;
    struct release release = jobs_last_release((int)(rank - ranks));
    if (as_status(rank->outcome) != as_status(release.own))
        culprit = culprit ? culprit : rank;
    else if (!has_failed(passed_on))
        passed_on = release.of_job;
}

static void reap(void)
{
    int how;
    pid_t child;
    while ((child = waitpid(-1, &how, WNOHANG)) > 0) {
        jobs_note_exit(child, outcome_of_child(how));
        for (int rank = 0; rank < options.npes; rank++)
            if (ranks[rank].process == child)
                note_end(&ranks[rank], how);
    }
    has_children = child == 0;
}

static void signal_all(int number)
{
    if (descendants_signal(number))
        return;
    for (int rank = 0; rank < options.npes; rank++) /* /proc is of no use */
        if (ranks[rank].process)
            kill(ranks[rank].process, number);
}

static void decide(struct outcome outcome, const char *reason)
{
    if (is_decided)
        return;
    is_decided = true;
    verdict = outcome;
    if (reason && !interruption)
        relay_say(reason);
}

static void handle_signal(struct watch *watch)
{
    struct signalfd_siginfo received;
    if (read(watch->descriptor, &received, sizeof received) != sizeof received)
        return;
    int number = (int)received.ssi_signo;
    is_orphaned = getppid() != launcher;
    if (number == SIGCHLD) {
        reap();
        return;
    }
    static echo_memory heard[NSIG];
    bool is_passed_on = received.ssi_code == SI_QUEUE && (pid_t)received.ssi_pid == launcher;
    pid_t sender = is_passed_on ? received.ssi_int : (pid_t)received.ssi_pid;
    if (number == SIGTSTP || number == SIGCONT)
        events_pause(number == SIGTSTP);
    else if (signal_is_echo(&heard[number], sender, is_passed_on))
        return;
    /* The ranks ignore it for the sake of gdb, which is not there. */
    bool is_unheard = number == SIGINT && request->wants_gdb && !jobs_have_host();
    if (is_unheard)
        decide((struct outcome){.signal = number}, NULL);
    if (asks_to_stop(number) || is_unheard)
        interruption = number;
    if (sender || !spawn_shares_terminal() || number == SIGALRM)
        signal_all(number);
}

static void decide_to_refuse(const char *reason)
{
    decide((struct outcome){.status = STATUS_REFUSED}, reason);
}

static void start_ranks(void)
{
    int rank = 0;
    for (size_t index = 0; index < request->section_count; index++) {
        const struct section *section = &request->sections[index];
        for (int end = rank + section_npes(request, section, options.npes); rank < end; rank++) {
            server_set_section(rank, (int)index);
            pid_t process = spawn_rank(rank, section);
            if (process < 0) {
                decide_to_refuse(format_text(
                    "cannot start processes for more than %d of %d PEs (%s); the limits are "
                    "`ulimit -Hn`, `ulimit -u` and the cgroup's pids.max",
                    rank, options.npes, error_text(errno)));
                return;
            }
            ranks[rank] = (struct rank){process, section, {0}, 0};
            live_count++;
        }
    }
}

static char *ending_of(const struct rank *rank)
{
    char name[SIGNAL_NAME_SIZE];
    const char *how = rank->outcome.signal
                          ? format_text("was killed by %s", signal_name(rank->outcome.signal, name))
                          : format_text("exited with status %d", rank->outcome.status);
    return format_text("%s %s on PE %d", rank->section->command[0], how, (int)(rank - ranks));
}

/* A job that has failed has said why, and with one rank the status tells all. */
static void blame_culprit(void)
{
    bool is_plain = options.npes == 1 || culprit->outcome.signal == SIGPIPE ||
                    (has_failed(job_history.failure) && job_history.is_failure_explained);
    decide(culprit->outcome, is_plain ? NULL
                                      : format_text("%s%s", ending_of(culprit),
                                                    live_count ? ", so the job ends" : ""));
}

/* One that can never arrive again, or NULL. It may have left the program in the background. */
static const struct rank *find_gone_rank(void)
{
    for (int rank = 0; live_count < options.npes && rank < options.npes; rank++)
        if (!ranks[rank].process && !arrivals_of_rank(rank) &&
            (!relay_is_open(rank) || events_time_has_come(ranks[rank].ended_at + grace)))
            return &ranks[rank];
    return NULL;
}

static void blame_absence(const struct rank *gone, const struct arrival *waiter)
{
    const char *reason = format_text(
        "%s without starting %s, in which PE %d waits for it\n"
        "  help: every PE must start each program of the job; to run one on a single PE, set "
        "SHMEMU_NPES=1 for it",
        ending_of(gone), waiter->record.argv[0], waiter->record.facts.rank);
    if (has_failed(job_history.failure))
        decide(job_history.failure, job_history.is_failure_explained ? NULL : reason);
    else if (has_failed(passed_on))
        decide(passed_on, reason);
    else
        decide_to_refuse(reason);
}

static bool all_ranks_wait(void)
{
    for (int rank = 0; rank < options.npes; rank++)
        if (ranks[rank].process && !arrivals_of_rank(rank))
            return false;
    return true;
}

static char *whereabouts(void)
{
    char *text;
    FILE *out = open_text(&text);
    int *group = allocate((size_t)options.npes, sizeof *group);
    for (int waits = 0; waits < 2; waits++) {
        size_t count = 0;
        for (int rank = 0; rank < options.npes; rank++)
            if (waits ? arrivals_of_rank(rank) != NULL
                      : ranks[rank].process && !arrivals_of_rank(rank))
                group[count++] = rank;
        if (!count)
            continue;
        fputs("  ", out);
        print_pe_list(out, group, count);
        if (waits)
            fprintf(out, ": in %s, until the others start it too\n",
                    arrivals_of_rank(*group)->record.argv[0]);
        else
            fprintf(out, ": still in %s\n", ranks[*group].section->command[0]);
    }
    fclose(out);
    return text;
}

static char *leftover(void)
{
    const char *name = descendants_name_one(NULL);
    return format_text("  the ranks have ended, and have left %s running\n",
                       name ? name : "a process");
}

/* A job keeps the limit itself, and says where its PEs are. */
static void review_time(void)
{
    double limit = options.timeout_seconds;
    if (limit <= 0 || jobs_have_host() || (!live_count && !has_children))
        return;
    if (job_history.failure.status == STATUS_TIMEOUT) {
        if (events_time_has_come(last_activity + grace))
            decide(job_history.failure, NULL);
    } else if (events_time_has_come(limit + job_history.seconds_unlimited)) {
        decide(report_timeout(live_count ? whereabouts() : leftover()), NULL);
    }
}

/* A rank that neither comes nor ends may be compiling, or may be waiting for the job itself. */
static void tell_of_long_wait(void)
{
    static bool has_told;
    const struct arrival *waiter = has_told || jobs_have_host() ? NULL : arrivals_first_firm();
    if (!waiter || !events_time_has_come(MAX(waiter->time, last_activity) + LONG_WAIT_SECONDS))
        return;
    has_told = true;
    relay_say_now(format_text("after %d seconds, some PEs have yet to start the program\n%s"
                              "  the job goes on waiting for them",
                              LONG_WAIT_SECONDS, whereabouts()));
}

/* A job that was cut short fails the launch, whatever the wrappers have made of that. */
static void decide_by_jobs(void)
{
    if (request->wants_gdb && !job_history.count)
        decide_to_refuse(
            format_text("--gdb has debugged nothing, since %s started no OpenSHMEM or MPI program",
                        request->command[0]));
    bool is_unexplained = has_failed(job_history.failure) && !job_history.is_failure_explained;
    decide(has_failed(passed_on) ? passed_on : job_history.failure,
           is_unexplained ? "the process that ran the PEs ended before they did" : NULL);
}

/* As other launchers do, it waits for those that may still print, such as `tee` or a copy. */
static void review_leftovers(void)
{
    static bool has_told;
    static double last_writer;
    if (has_children && !events_time_has_come(MAX(last_activity, last_writer) + grace))
        return;
    bool is_well = !interruption && !has_failed(job_history.failure);
    if (has_children && is_well && relay_has_writers()) {
        last_writer = events_now();
        if (!has_told && events_time_has_come(last_activity + LONG_WAIT_SECONDS)) {
            has_told = true;
            relay_say_now(format_text("the job goes on waiting for output\n%s  help: end it in the "
                                      "script, or redirect its output",
                                      leftover()));
        }
        return;
    }
    const char *name = has_children && is_well ? descendants_name_one(NULL) : NULL;
    if (name)
        relay_say(format_text("ending what the ranks have left running, such as %s", name));
    decide_by_jobs();
}

/* A host that is ending is left to it: valgrind is looking for leaks, a PE saves its state, or the
 * PEs have finalized and one has exited with a failure. */
static void review_failure(void)
{
    bool is_host_ending =
        jobs_have_host() && (!jobs_are_running() || interruption ||
                             has_failed(jobs_last_release((int)(culprit - ranks)).own));
    if (!is_host_ending && (!live_count || events_time_has_come(culprit->ended_at + grace) ||
                            (!jobs_have_host() && all_ranks_wait())))
        blame_culprit();
}

static void review(void)
{
    const char *mishap = relay_review();
    if (job_history.has_killed_proxy)
        decide((struct outcome){.status = 128 + SIGKILL}, job_history.mishap);
    if (mishap || job_history.mishap)
        decide_to_refuse(mishap ? mishap : job_history.mishap);
    if (is_decided)
        return;
    const struct rank *gone = find_gone_rank();
    arrivals_dismiss(gone && !culprit);
    jobs_review();
    hosting_review();
    if (jobs_have_host())
        last_activity = events_now();
    if (culprit)
        review_failure();
    else if (gone && !jobs_have_host() && arrivals_first_firm())
        blame_absence(gone, arrivals_first_firm());
    else if (!live_count && !jobs_have_host())
        review_leftovers();
    else
        tell_of_long_wait();
    if (!is_decided)
        review_time();
}

static void wait_for_children(double seconds)
{
    for (double limit = events_now() + seconds; has_children && !events_time_has_come(limit);) {
        events_wait();
        relay_review();
    }
}

static void end_all_processes(void)
{
    events_pause(false);
    reap();
    if (!has_children)
        return;
    if (is_orphaned)
        jobs_kill_hosts();
    signal_all(SIGTERM);
    wait_for_children(is_orphaned ? grace / 5 : jobs_have_host() ? 3 * grace : grace);
    signal_all(SIGKILL);
    descendants_kill();
}

/* A slow reader such as a pager is waited for, unless the job is being killed. */
static void write_rest(void)
{
    double limit = events_now() + grace;
    while (!relay_is_idle() && !is_orphaned &&
           !((interruption || verdict.status == STATUS_TIMEOUT) && events_time_has_come(limit)))
        events_wait();
}

static void conclude(void)
{
    relay_close();
    if (!has_failed(verdict) && !job_history.has_compared_output && !request->wants_gdb)
        verdict = judge_output();
    save_output();
    write_rest();
    const char *mishap = relay_review();
    if (mishap && !has_failed(verdict)) {
        relay_say(mishap);
        verdict.status = STATUS_REFUSED;
    }
}

static void listen_for_signals(const sigset_t *signals)
{
    static struct watch watch;
    sigset_t errors; /* a write then fails with an error that can be told */
    sigemptyset(&errors);
    sigaddset(&errors, SIGPIPE);
    sigaddset(&errors, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &errors, NULL);
    launcher = getppid();
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    watch = (struct watch){signalfd(-1, signals, SFD_CLOEXEC), handle_signal, false};
    watch_start(&watch, EPOLLIN);
}

struct run_report run_ranks(const struct request *given_request, const sigset_t *signals,
                            const sigset_t *original_mask)
{
    request = given_request;
    if (!options_from_environment(&options))
        return (struct run_report){{.status = STATUS_REFUSED}, 0};
    /* With the rank variables and no count, a program would take us for another launcher. */
    set_variable(option_table[OPTION_NPES].variable, format_text("%d", options.npes));
    ranks = allocate((size_t)options.npes, sizeof *ranks);
    spawn_prepare(request, &options, original_mask);
    events_open();
    listen_for_signals(signals);
    struct transcript *transcript = verdicts_open(request, &options);
    relay_open(&options, transcript);
    jobs_open(&options, transcript);
    hosting_open(request, &options);
    spawn_set_key(server_open(options.npes));
    start_ranks();
    while (!is_decided && !is_orphaned) {
        events_wait();
        review();
    }
    is_decided = true;
    end_all_processes();
    if (!is_orphaned)
        conclude();
    return (struct run_report){verdict, interruption};
}
