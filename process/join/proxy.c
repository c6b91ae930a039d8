#include "process/join/proxy.h"

#include "core/compiler.h"
#include "core/launch/messages.h"
#include "core/system/os_signals.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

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
    sigset_t held = held_signals(), acting = held, original;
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
    if (answer->kind != MESSAGE_PROXY)
        sigprocmask(SIG_SETMASK, &original, NULL);
    return is_received;
}

/* The terminal and the launcher send theirs to the host as well. An alarm has outlasted exec. */
static void pass_signal_on(int signals, int link, pid_t launcher)
{
    struct signalfd_siginfo received;
    if (read(signals, &received, sizeof received) != sizeof received)
        return;
    int number = (int)received.ssi_signo;
    if (received.ssi_code == SI_KERNEL ? number == SIGALRM : (pid_t)received.ssi_pid != launcher)
        packet_send_plain(link, MESSAGE_SIGNAL, &number, sizeof number);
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
    if (packet_receive(link, &packet))
        packet_take(&packet, &outcome, sizeof outcome);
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
