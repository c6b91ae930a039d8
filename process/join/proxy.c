#include "process/join/proxy.h"

#include "core/compiler.h"
#include "core/launch/messages.h"
#include "core/system/os_signals.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t original;
static pid_t forked_host;

/* Job control stops it like any process. */
static sigset_t held_signals(void)
{
    static const int left[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD};
    sigset_t held;
    sigfillset(&held);
    for (size_t index = 0; index < COUNT_OF(left); index++)
        sigdelset(&held, left[index]);
    return held;
}

/* Its PE may be running before this process has read that it is a proxy. So a signal acts on the
 * process only while no answer has come. */
bool proxy_await_answer(int link, struct packet *answer)
{
    sigset_t held = held_signals(), acting = held;
    sigprocmask(SIG_BLOCK, &held, &original);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&original, number) == 1)
            sigdelset(&acting, number);
    struct pollfd watched[] = {{signalfd(-1, &acting, SFD_CLOEXEC), POLLIN, 0}, {link, POLLIN, 0}};
    while (poll(watched, COUNT_OF(watched), -1) < 0 || !watched[1].revents) {
        sigprocmask(SIG_SETMASK, &original, NULL);
        sigprocmask(SIG_BLOCK, &held, NULL);
    }
    close(watched[0].fd);
    bool is_received = packet_receive(link, answer);
    if (answer->kind != MESSAGE_PROXY && answer->kind != MESSAGE_FORK)
        sigprocmask(SIG_SETMASK, &original, NULL);
    return is_received;
}

/* The host leaves the rank's process group, whose signals are for one PE. */
pid_t proxy_fork_host(void)
{
    forked_host = fork();
    if (forked_host == 0) {
        setpgid(0, 0);
        sigprocmask(SIG_SETMASK, &original, NULL);
    } else {
        signal(SIGCHLD, SIG_DFL);
    }
    return forked_host;
}

/* The terminal and the launcher send theirs to the host as well. An alarm has outlasted exec. */
static void pass_signal_on(int signals, int link, pid_t launcher)
{
    struct signalfd_siginfo received;
    if (read(signals, &received, sizeof received) != sizeof received)
        return;
    struct passed_signal passed = {(int)received.ssi_signo, (pid_t)received.ssi_pid};
    if (received.ssi_code == SI_KERNEL ? passed.number == SIGALRM : passed.sender != launcher)
        packet_send_plain(link, MESSAGE_SIGNAL, &passed, sizeof passed);
}

void proxy_serve(int link, pid_t launcher)
{
    sigset_t held = held_signals();
    struct pollfd watched[] = {{link, POLLIN, 0}, {signalfd(-1, &held, 0), POLLIN, 0}};
    while (poll(watched, COUNT_OF(watched), -1) < 0 || !watched[0].revents)
        if (watched[1].revents)
            pass_signal_on(watched[1].fd, link, launcher);
    struct packet packet;
    struct outcome outcome = {.status = EXIT_FAILURE};
    bool is_released = packet_receive(link, &packet);
    if (is_released)
        packet_take(&packet, &outcome, sizeof outcome);
    /* `time` then counts the job, and a sanitizer's last word is the status. */
    int how;
    if (is_released && packet.kind == MESSAGE_RELEASE && forked_host &&
        waitpid(forked_host, &how, 0) > 0)
        outcome = outcome_of_child(how);
    packet_free(&packet);
    close(watched[1].fd);
    close(link);
    if (outcome.signal) {
        /* Its core file would replace the host's. The limit does not hold for a pipe. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        prctl(PR_SET_DUMPABLE, 0);
        die_by_signal(outcome.signal);
    }
    _exit(outcome.status);
}
