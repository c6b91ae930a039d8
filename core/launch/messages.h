/* What the launcher and the processes of its ranks tell each other.
 *
 * A process that reaches a program connects and sends ARRIVAL. The answer is ALONE, PROXY or HOST,
 * and the last two keep the connection until the process ends. A PE has its own descriptors, so it
 * makes a connection for each FETCH and PE_EXIT. */
#pragma once

#include "core/status.h"

#include <signal.h>
#include <stdbool.h>

enum message_kind {
    /* A rank_record; the descriptors of its folder and of those that it lists. */
    MESSAGE_ARRIVAL,
    MESSAGE_ALONE,
    /* The host's process ID, or 0. */
    MESSAGE_PROXY,
    /* A job_terms, the launcher's folder, its command, its options as variables, and each rank's
     * record; the descriptors of the job's standard output and error. */
    MESSAGE_HOST,
    /* From a PE, a pe_address. The answer has the descriptors of its folder and of ORIGIN_WRAPPER.
     */
    MESSAGE_FETCH,
    /* From a PE that has exited with 0 while others go on, a pe_address. */
    MESSAGE_PE_EXIT,
    /* From a proxy, the number of a signal for its PE. */
    MESSAGE_SIGNAL,
    /* From the host, a job_ending and each PE's outcome. */
    MESSAGE_FINISH,
    /* To a proxy or the host, the outcome with which its process is to end. */
    MESSAGE_RELEASE,
};

enum { NO_RANK = -1 };

struct job_terms {
    int job, npes;
    int host_rank;        /* NO_RANK under --gdb, where every rank has a proxy */
    double seconds_spent; /* of --timeout */
    bool has_expectation, has_output_files;
};

struct pe_address {
    int job, rank;
    bool runs_again; /* under --explore or gdb */
};

struct job_ending {
    struct outcome outcome;
    bool is_cut_short; /* a failure that no wrapper can make good */
    bool has_compared_output;
};

/* The launcher passes a proxy's signal to the host in the value of this one. It is a real-time
 * signal so that those for different PEs do not merge. valgrind keeps SIGRTMAX. */
#define COURIER_SIGNAL (SIGRTMAX - 1)
enum { COURIER_MARK = 0x5b, COURIER_MARK_SHIFT = 24, COURIER_RANK_SHIFT = 8 };

static inline union sigval courier_value(int rank, int number)
{
    return (union sigval){COURIER_MARK << COURIER_MARK_SHIFT | rank << COURIER_RANK_SHIFT | number};
}

static inline bool courier_read(const siginfo_t *details, int *rank, int *number)
{
    int value = details->si_value.sival_int;
    *rank = (value & ((1 << COURIER_MARK_SHIFT) - 1)) >> COURIER_RANK_SHIFT;
    *number = value & ((1 << COURIER_RANK_SHIFT) - 1);
    return details->si_signo == COURIER_SIGNAL && details->si_code == SI_QUEUE &&
           value >> COURIER_MARK_SHIFT == COURIER_MARK;
}
