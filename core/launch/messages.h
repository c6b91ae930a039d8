/* What the launcher and the processes of its ranks tell each other.
 *
 * A process that reaches a program connects and sends ARRIVAL. The answer is ALONE, PROXY, FORK or
 * HOST, and all but the first keep the connection until the process ends. A PE has its own
 * descriptors, so it makes a connection for each FETCH and PE_EXIT. */
#pragma once

#include "core/status.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum message_kind {
    /* A rank_record; the descriptors of its folder and of those that it lists. */
    MESSAGE_ARRIVAL,
    MESSAGE_ALONE,
    /* The host's process ID, or 0. */
    MESSAGE_PROXY,
    /* The job's number. The process is a proxy, whose child connects and sends that back for HOST.
     */
    MESSAGE_FORK,
    /* A job_terms, the launcher's folder, its command, its options as variables, and each rank's
     * record; the descriptors of the job's standard output and error, and for a forked host that of
     * a pipe which ends with the launcher. */
    MESSAGE_HOST,
    /* From a PE, a pe_address. The answer has the descriptors of its folder and of ORIGIN_WRAPPER,
     * or with keeps_pipes all of its rank's. */
    MESSAGE_FETCH,
    /* From a PE that has exited while others go on, a pe_address. */
    MESSAGE_PE_EXIT,
    /* From a proxy, a passed_signal. */
    MESSAGE_SIGNAL,
    /* From the host, a job_ending and each PE's outcome. */
    MESSAGE_FINISH,
    /* To a proxy or the host, the outcome with which its process is to end. */
    MESSAGE_RELEASE,
    /* The same, to a proxy whose job goes on. */
    MESSAGE_EARLY_RELEASE,
};

enum { NO_RANK = -1 };

struct job_terms {
    int job, npes;
    int host_rank;        /* NO_RANK under --gdb, where every rank has a proxy */
    double seconds_spent; /* of --timeout */
    bool is_forked;       /* so that rank has a proxy too */
    bool has_expectation, has_output_files;
    bool keeps_pipes; /* the PEs print to their ranks' pipes, which the launcher puts in order */
};

struct pe_address {
    int job, rank;
    bool runs_again; /* under --explore or gdb */
    bool is_unseen;  /* in a run of --explore whose output is hidden */
    int status;      /* of one that has exited */
};

struct passed_signal {
    int number;
    pid_t sender;
};

struct job_ending {
    struct outcome outcome;
    bool is_cut_short; /* a failure that no wrapper can make good */
    bool has_compared_output;
};

/* From the status that wait gives. */
static inline struct outcome outcome_of_child(int how)
{
    return (struct outcome){WIFEXITED(how) ? WEXITSTATUS(how) : 0,
                            WIFSIGNALED(how) ? WTERMSIG(how) : 0};
}

/* The launcher passes a proxy's signal to the host in the value of this one. It is a real-time
 * signal so that those for different PEs do not merge. valgrind keeps SIGRTMAX, and qemu-user
 * lacks the last four. */
#define COURIER_SIGNAL (SIGRTMAX - 4)
enum {
    COURIER_MARK = 0x5b,
    COURIER_MARK_SHIFT = 24,
    COURIER_RANK_SHIFT = 8,
    COURIER_SENDER_SHIFT = 32
};

static inline union sigval courier_value(int rank, struct passed_signal passed)
{
    int low = COURIER_MARK << COURIER_MARK_SHIFT | rank << COURIER_RANK_SHIFT | passed.number;
    return (union sigval){
        .sival_ptr = (void *)((uintptr_t)passed.sender << COURIER_SENDER_SHIFT | (uintptr_t)low)};
}

static inline bool courier_read(const siginfo_t *details, int *rank, struct passed_signal *passed)
{
    uintptr_t word = (uintptr_t)details->si_value.sival_ptr;
    int value = (int)word;
    passed->sender = (pid_t)(word >> COURIER_SENDER_SHIFT);
    *rank = (value & ((1 << COURIER_MARK_SHIFT) - 1)) >> COURIER_RANK_SHIFT;
    passed->number = value & ((1 << COURIER_RANK_SHIFT) - 1);
    return details->si_signo == COURIER_SIGNAL && details->si_code == SI_QUEUE &&
           value >> COURIER_MARK_SHIFT == COURIER_MARK;
}
