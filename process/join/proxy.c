#include "process/join/proxy.h"

#include "core/compiler.h"
#include "core/launch/messages.h"
#include "core/launch/packet.h"
#include "core/system/os_signals.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Job control stops it like any process. */
static int hold_signals(void)
{
    static const int left[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD};
    sigset_t held;
    sigfillset(&held);
    for (size_t index = 0; index < COUNT_OF(left); index++)
        sigdelset(&held, left[index]);
    sigprocmask(SIG_SETMASK, &held, NULL);
    return signalfd(-1, &held, 0);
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
    struct pollfd watched[] = {{link, POLLIN, 0}, {hold_signals(), POLLIN, 0}};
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
