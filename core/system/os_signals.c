#include "core/system/os_signals.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void block_all_signals(sigset_t *old_mask)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, old_mask);
}

void unblock_signal(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void die_by_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    unblock_signal(number);
    raise(number);
    _exit(128 + number); /* the first process of a container cannot signal itself */
}

const char *signal_name(int number, char buffer[SIGNAL_NAME_SIZE])
{
    if (sigabbrev_np(number))
        snprintf(buffer, SIGNAL_NAME_SIZE, "SIG%s", sigabbrev_np(number));
    else
        snprintf(buffer, SIGNAL_NAME_SIZE, "signal %d", number);
    return buffer;
}
