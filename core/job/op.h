/* The record of one operation, as observers see it (core/job/observer.h). Its arguments have passed
 * the default checks. A transfer or an atomic is self-contained: a copy of it can be performed
 * later on any thread, given a copy of what `local` points to if it was a blocking put. */
#pragma once

#include "core/call.h"
#include "core/scalar.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Equally spaced blocks of bytes. Empty when blocks is 0. */
struct region {
    char *start;
    size_t block_size, blocks;
    ptrdiff_t stride;    /* in bytes */
    size_t element_size; /* what the routine counts in; 1 for the "mem" forms */
};

static inline struct region region_of(const void *start, size_t element_size, size_t elements)
{
    size_t size = element_size * elements;
    return (struct region){(char *)start, size, size != 0, (ptrdiff_t)size, element_size};
}

/* Where operations are ordered and completed: an OpenSHMEM context. */
struct context {
    uint64_t id; /* never reused; a PE's default context has the PE's number */
    int domain;  /* atomics are exclusive only within one domain */
    bool is_private, is_serialized;
    bool orders_stores; /* its fence and quiet cover the program's own stores too */
    uint64_t creator;   /* a thread's id */
};

/* What a PE promised about its threads when it initialized an API. */
struct threading {
    enum { THREADS_SINGLE, THREADS_FUNNELED, THREADS_SERIALIZED, THREADS_MULTIPLE } level;
    uint64_t initializer; /* a thread's id */
};

enum atomic_action {
    ATOMIC_FETCH,
    ATOMIC_SWAP, /* also a set, which does not fetch */
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
};

/* Values are the scalar's bits, zero-extended. */
struct atomic {
    enum atomic_action action;
    enum scalar scalar;
    char *target; /* on the peer */
    uint64_t operand, expected;
    uint64_t before; /* set by perform */
};

/* Whose arrival a member's return from a collective implies. */
enum flow {
    FLOW_NONE,
    FLOW_ALL_TO_ALL,
    FLOW_ROOT_TO_ALL,
    FLOW_ALL_TO_ROOT,
    FLOW_LOWER_TO_HIGHER, /* scans */
};

/* Travels with a message or a nonblocking collective, for the observers' own use. Zero at first. */
struct stamp {
    void *order;   /* the race detector's; one block, which the carrier passes to free */
    uint64_t flow; /* the trace's */
};

enum op_kind {
    /* A call with nothing to add to the common fields. Other operations may happen inside it. */
    OP_CALL,

    OP_PUT,    /* transfer, with a signal if its target is set */
    OP_GET,    /* transfer */
    OP_ATOMIC, /* amo */
    OP_FENCE,
    OP_QUIET, /* quiet; also inside a barrier, a lock's release and a context's end */
    OP_WATCH, /* watch: a wait or a test on this PE's own variables */
    OP_LOCK,  /* lock */
    OP_UNLOCK,
    OP_COLLECTIVE,  /* collective: a blocking one, or the start of a nonblocking one */
    OP_WINDOW_SYNC, /* MPI_Win_sync, which orders the program's own loads and stores */
    OP_POINTER,     /* pointer: shmem_ptr */

    /* Notices from inside another operation, with nothing to perform. */
    OP_COLLECTIVE_DONE, /* collective: a nonblocking one is seen to be complete */
    OP_SENT,            /* message: before any receiver can see it */
    OP_RECEIVED,        /* message: on the thread that sees the receive complete */
    OP_ALLOCATED,       /* block: on each PE, before any can use it */
    OP_FREED,           /* block: on each PE, once none can use it */
    OP_CONTEXT_END,
    OP_THREAD_CREATE, /* thread: on its creator, before it runs */
    OP_THREAD_START,  /* thread: on itself, main threads too */
    OP_THREAD_END,    /* thread: on itself, also when it stops for good */

    OP_BLOCK,  /* wait: inside another operation, which cannot go on yet */
    OP_CHOOSE, /* choice: the standard leaves it open, as for a wildcard receive */
};

struct op {
    enum op_kind kind;
    struct call call;
    int peer;     /* the other PE, by its number in the job, or -1 */
    size_t bytes; /* that it moves */
    bool is_nonblocking;
    const struct context *context;     /* NULL where there is none, as in all of MPI */
    const struct threading *threading; /* of the API that was called; NULL in a notice */
    void (*perform)(struct op *op);    /* NULL for a notice */
    void *arguments;                   /* for perform alone */

    union {
        struct {
            struct region local, remote; /* remote is on the peer */
            struct atomic signal;
        } transfer;
        struct {
            struct atomic atomic;
            bool is_fetching, is_signal;
            void *result; /* where a nonblocking fetch delivers; otherwise NULL */
        } amo;
        struct {
            const int *pes; /* job numbers; NULL for all */
            size_t count;
        } quiet;
        struct {
            struct region variables;
            enum scalar scalar;
            const int *excluded; /* nonzero for those not watched; may be NULL */
            /* Set by perform: how many met the condition and are reported to the program, and
             * which. NULL stands for all that are watched. */
            size_t met_count;
            const size_t *met;
            size_t unmet;    /* set by a test of all that fails: the one that failed it */
            size_t *indices; /* the program's array for them, or NULL */
            uint64_t value;  /* set by perform: the last that met the condition */
        } watch;
        struct {
            char *word;    /* PE 0's, the same for all who use the lock */
            bool is_taken; /* set by perform; only a test can fail */
        } lock;
        struct {
            struct group *group;
            int rank, root;
            enum flow flow;
            struct region source, result; /* this member's; may be empty */
            /* An active set's work arrays, as large as the routine may assume; else empty. */
            struct region sync, work;
            bool may_be_in_place;
            struct stamp *stamp; /* of a nonblocking one */
        } collective;
        struct {
            char *remote;
        } pointer;
        struct {
            struct stamp *stamp;
        } message;
        struct {
            size_t offset, size;
        } block;
        struct thread *thread;
        const struct wait *wait;
        struct {
            size_t count, chosen; /* chosen is 0 unless an observer changes it */
        } choice;
    };
};
