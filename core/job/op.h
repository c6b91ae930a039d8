/* One operation of either API, as observers see it (core/job/observer.h). Its arguments have passed
 * the default checks. It says three things:
 *
 *   accesses    whose memory, which bytes, and how; op_list_accesses gives them in one form
 *   completion  what ends them: its return, or an OP_COMPLETE of its queue or its request
 *   ordering    who hears from whom, by a message, a flag, a lock or a collective
 *
 * An op that can be deferred (op_can_be_deferred) is self-contained: a copy of it may be performed
 * after its call has returned, on any thread unless needs_own_thread is set. */
#pragma once

#include "core/call.h"
#include "core/kernels/combine.h"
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

/* One block, from the lowest byte of a region to its highest. */
struct region region_span(struct region region);

typedef void region_visitor(struct region region, void *context);

/* The bytes of one argument. Where they are not equally spaced, as in an indexed datatype, there is
 * a map, and the region is only their span. A map is good for as long as its access lasts. */
struct buffer {
    struct region region;
    void (*walk_map)(const void *map, region_visitor *visit, void *context);
    const void *map; /* NULL if the region is exact */
};

static inline struct buffer buffer_of(struct region region)
{
    return (struct buffer){.region = region};
}

/* Visits exactly the buffer's bytes, in the order in which they are transferred. */
void buffer_walk(const struct buffer *buffer, region_visitor *visit, void *context);

/* Has AddressSanitizer, which must be loaded, check the first so many of them. */
void buffer_show_sanitizer(const struct buffer *buffer, size_t bytes, bool writes);

/* Where one PE's operations are ordered and completed: an OpenSHMEM context, or an MPI window. */
struct completion_queue {
    uint64_t id; /* never reused; a PE's default context has the PE's number */
    int domain;  /* atomics are exclusive only within one domain */
    bool is_private, is_serialized;
    bool orders_stores;  /* its fences and completions cover the program's own stores too */
    bool orders_atomics; /* those that overlap take effect in the order of issue, with no fence */
    uint64_t creator;    /* a thread's id */
};

uint64_t completion_queue_new_id(void);

/* What a PE promised about its threads when it initialized an API. */
struct threading {
    enum { THREADS_SINGLE, THREADS_FUNNELED, THREADS_SERIALIZED, THREADS_MULTIPLE } level;
    uint64_t initializer; /* a thread's id */
    const char *prefix;   /* of the levels' names, for messages: "MPI" */
};

enum atomic_action {
    ATOMIC_FETCH,
    ATOMIC_SWAP, /* also a set, which does not fetch */
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MULTIPLY,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_LOGICAL_AND,
    ATOMIC_LOGICAL_OR,
    ATOMIC_LOGICAL_XOR,
    ATOMIC_MIN_LOCATION,
    ATOMIC_MAX_LOCATION,
};

/* Values are the scalar's bits, zero-extended. */
struct atomic {
    enum atomic_action action;
    enum scalar scalar;
    char *target; /* on the peer */
    uint64_t operand, expected;
    uint64_t before; /* set by perform */
};

/* Of an atomic on each element of an array, whose values are in memory. The last three are local,
 * and may be empty. */
struct atomic_arrays {
    struct buffer target, operands, expected, results;
};

/* Whose arrival a member's return from a collective implies. In a group with two sides, only that
 * of members on the other side; a bystander's op has FLOW_NONE and no root. */
enum flow {
    FLOW_NONE,
    FLOW_ALL_TO_ALL,
    FLOW_ROOT_TO_ALL,
    FLOW_ALL_TO_ROOT,
    FLOW_LOWER_TO_HIGHER, /* scans */
};

/* How a collective moves its data, which decides the algorithm that a library would use. */
enum collective_pattern {
    PATTERN_BARRIER, /* and whatever else moves none of the program's data */
    PATTERN_BROADCAST,
    PATTERN_GATHER,
    PATTERN_SCATTER,
    PATTERN_ALLGATHER,
    PATTERN_ALLTOALL,
    PATTERN_REDUCE,
    PATTERN_ALLREDUCE,
    PATTERN_REDUCE_SCATTER,
    PATTERN_SCAN,
    PATTERN_NEIGHBORS,
};

struct passenger {
    void (*release)(struct passenger *passenger);
};

/* The observers' data that travels with a message or a nonblocking collective. Zero at first. */
struct piggyback {
    struct passenger *order;      /* the race detector's */
    struct passenger *passenger;  /* the trace's, of a message */
    struct round_record *meeting; /* and of a collective */
    _Atomic bool is_held; /* the predictor's: the collective is not complete yet in modelled time */
};

/* For the carrier, when it is done with it. */
void piggyback_release(struct piggyback piggyback);

enum { ANY_MESSAGE_TAG = -1 };

/* The time of birth, where it is known, tells apart two files that had one inode in turn. */
struct file_identity {
    uint64_t device, inode, birth;
};

/* A thread that takes comes after all that have given. */
enum handover_step { HANDOVER_GIVES, HANDOVER_TAKES, HANDOVER_ENDS };

enum op_kind {
    /* A call with nothing to add to the common fields. Other operations may happen inside it. */
    OP_CALL,

    OP_PUT,    /* transfer, with a signal if its target is set */
    OP_GET,    /* transfer */
    OP_ATOMIC, /* amo */
    OP_FENCE,  /* on its queue, orders earlier operations before later ones to the same peer */
    /* completion: ends the earlier accesses of its queue. With a request it is a notice that the
     * program has seen that one end. With neither, it ends all but those to symmetric memory. */
    OP_COMPLETE,
    OP_WATCH, /* watch: a wait or a test on this PE's own variables */
    OP_LOCK,  /* lock */
    OP_UNLOCK,
    OP_COLLECTIVE,  /* collective: a blocking one, or the start of a nonblocking one */
    OP_PROBE,       /* message, with no buffer */
    OP_FILE_ACCESS, /* file: inside a call, around the collective that does it, if one does */
    OP_MEMORY_SYNC, /* orders the program's own loads and stores, as MPI_Win_sync does */
    OP_POINTER,     /* pointer: the program may load and store in the peer's memory from now on */

    /* Inside another operation. The first two only start what their request stands for. */
    OP_SEND,    /* message; its piggyback goes to the receive */
    OP_RECEIVE, /* message; its piggyback goes back to a synchronous send */
    OP_CANCEL,  /* tries to withdraw its request's send or receive */
    OP_BLOCK,   /* wait: the operation around it cannot go on yet */

    /* Notices, with nothing to perform. */
    OP_COLLECTIVE_DONE, /* collective: a nonblocking one is seen to be complete */
    OP_RECEIVED,        /* message: on the thread that sees the receive complete */
    OP_MATCH_SEEN,      /* message: a probe or a synchronous send has heard from the other side */
    OP_SENT,            /* message: a send that no library need hold back has met its receive */
    OP_REQUEST_FREED,   /* the program will never see its request end */
    OP_BUFFER_USED, /* use: by a call that moves no data between PEs, or until its request ends */
    OP_HANDOVER,    /* handover: threads of one PE share a piece of work in the library */
    OP_MEMORY_EXPOSED,    /* memory: other PEs may access it, from now until its queue ends */
    OP_MEMORY_SHARED,     /* memory: the same, and they can load and store there */
    OP_STORES_SETTLED,    /* stores: a synchronization covers the PE's own writes to its window */
    OP_MEMORY_GIVEN,      /* memory: the program gets it from the library, as from malloc */
    OP_MEMORY_RETURNED,   /* memory: and gives it back */
    OP_FILE_SYNCED,       /* file: a rank opens it, syncs it or is about to close it */
    OP_FILE_ACCESS_ENDED, /* file: that of its request */
    OP_FILE_CLOSED,       /* file */
    OP_COMBINER_CALLED,   /* the program's operator is to work on any PEs' buffers */
    OP_COMBINER_RETURNED,
    OP_ALLOCATED, /* block: on each PE, before any can use it */
    OP_FREED,     /* block: on each PE, once none can use it */
    OP_QUEUE_END,
    OP_THREAD_CREATE, /* thread: on its creator, before it runs */
    OP_THREAD_START,  /* thread: on itself, main threads too */
    OP_THREAD_END,    /* thread: on itself, also when it stops for good */
};

struct op {
    enum op_kind kind;
    int peer; /* the other PE, by its number in the job, or -1 */
    struct call call;
    size_t bytes;          /* that it moves */
    bool is_nonblocking;   /* its local accesses outlast its call; or it is a test, not a wait */
    bool is_symmetric;     /* it names remote memory by the caller's own addresses */
    bool needs_own_thread; /* perform may run the program's code */
    const struct completion_queue *queue; /* may be NULL */
    uint64_t request;                     /* unique within its PE; 0 for none */
    const struct threading *threading;    /* of the API that was called; NULL inside another op */

    void (*perform)(struct op *op); /* NULL for a notice */
    /* Where the standard lets the op end locally before it arrives; else NULL. Makes it work from a
     * copy of its source, and returns the copy, to be passed to free once the op is performed. */
    void *(*copy_source)(struct op *op);
    void *arguments; /* for those two alone */

    union {
        struct {
            struct buffer local, remote; /* remote is on the peer */
            struct atomic signal;
            bool is_divisible; /* the regions are alike, and perform copies what is left of them */
        } transfer;
        struct {
            struct atomic atomic;
            bool is_fetching, is_signal;
            void *result;                       /* where a nonblocking fetch delivers its word */
            const struct atomic_arrays *arrays; /* NULL for one word, whose values are in atomic */
        } amo;
        struct {
            const int *pes; /* job numbers; NULL for all */
            size_t count;
            bool is_local; /* it ends only the accesses to the caller's own buffers */
        } completion;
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
            /* Each is the address of a word, the same for all who use the lock. A set is several
             * locks that can be taken at once, in shared mode: then word is NULL. */
            char *word, *set;
            const struct group *members; /* of a set: who has a lock in it */
            uint64_t set_name;           /* the same in every run */
            bool is_shared;
            bool is_taken; /* set by perform; only a test can fail */
        } lock;
        struct {
            struct group *group;
            int rank, root;
            enum flow flow;
            enum collective_pattern pattern;
            const int *sources; /* of PATTERN_NEIGHBORS: ranks, of which negative ones are none */
            int source_count;
            enum scalar scalar; /* and the operator, of a predefined reduction */
            enum combiner combiner;
            struct buffer source, result; /* this member's; may be empty */
            /* The bytes that are this member's own: a root's block counts like any other's. */
            size_t share;
            /* Work arrays that the program supplies, as large as the routine may assume. */
            struct region sync, work;
            bool may_be_in_place;
            bool has_empty_block;        /* so it need not hear from all that its flow names */
            struct piggyback *piggyback; /* of a nonblocking one */
        } collective;
        struct {
            char *remote;
        } pointer;
        struct {
            struct buffer buffer;
            /* Sends to one peer match in the order of their issue on a channel, and so do receives.
             * A receive's peer is -1 if it takes any. */
            uint64_t channel;
            int tag;
            bool is_synchronous;   /* the send ends only once it is matched */
            bool is_ready;         /* the program promises that the receive is posted */
            bool may_be_buffered;  /* by the standard, whatever the library does */
            bool is_matched;       /* a probe has taken the receive's message */
            uint64_t matched_send; /* that message's request, if it still waits */
            int sender;            /* that a scheduler has chosen for the receive, or ANY_SENDER */
            struct piggyback *piggyback;
        } message;
        struct {
            struct buffer buffer;
            bool writes;
        } use;
        struct {
            const void *work;
            enum handover_step step;
        } handover;
        struct {
            /* Its address stands for one rank's handle, for as long as that is open. */
            const struct file_identity *identity;
            const char *name;
            uint64_t opening; /* the same for the handles from one collective open */
            bool is_empty;    /* when it is opened */
            bool is_atomic, writes;
            struct buffer buffer;
            struct buffer offsets; /* a map of offsets in the file; empty for a device */
        } file;
        struct {
            size_t offset, size;
        } block;
        struct {
            char *start;
            size_t size;
            bool ends_with_queue; /* the library frees it then */
            bool is_attached;     /* the program may take it back sooner, with no notice */
        } memory;
        struct {
            struct region memory; /* empty unless the program asserts that it made none there */
            uint64_t *since;      /* the race detector's note of the last such op; 0 for none */
        } stores;
        struct thread *thread;
        const struct wait *wait;
    };
};

/* A non-fetching atomic on one symmetric word, in brief (see observers_pass). */
struct update {
    struct call call;
    const struct completion_queue *queue;
    const struct threading *threading;
    int peer;
    const char *given, *target; /* the word as the program names it, and on the peer */
    size_t bytes;
};

/* Whether its call may return before it has been performed. */
bool op_can_be_deferred(const struct op *op);

enum access_place {
    IN_LOCAL_BUFFER,
    IN_OWN_MEMORY,  /* where other PEs take part: a watched variable, a collective's buffer */
    IN_WORK_ARRAY,  /* the same, and the standard sets its size */
    IN_PEER_MEMORY, /* which is PE 0's for a lock */
};

enum access_end {
    ENDS_ON_RETURN,
    ENDS_ON_LOCAL_COMPLETION, /* any OP_COMPLETE that covers the op */
    ENDS_ON_COMPLETION,       /* one that is not local */
};

struct op_access {
    const char *role; /* for messages: "source" */
    int pe;           /* whose memory */
    enum access_place place;
    enum access_end end;
    bool writes, is_atomic;
    struct buffer buffer; /* not empty */
};

enum { MOST_ACCESSES = 4 };

/* Returns how many there are. */
size_t op_list_accesses(const struct op *op, struct op_access accesses[MOST_ACCESSES]);
