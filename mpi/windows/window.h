/* Windows. An access is a copy that is complete when its call returns, unless observers defer it
 * (rma_observed.h). So synchronization orders the ranks, keeps track of the epochs that allow an
 * access, and tells observers what it completes. */
#pragma once

#include "mpi/communicators/comm.h"
#include "mpi/datatypes/data.h"
#include "mpi/windows/attachments.h"
#include "mpi/windows/fair_lock.h"

/* These three are kept for epoch_rules.h. */
struct asserted_call {
    struct call call;
    int assertion;
};

/* What a rank has asserted, for the others to read. A rank is at most one fence ahead of another,
 * so two fences are kept, by the parity of their number. */
struct target_assertions {
    struct asserted_call fences[2], post;
};

/* A rank's own, under its window's mutex. */
struct fence_history {
    unsigned count;
    struct call unfenced_access; /* the first since the last fence; zero if there is none */
    uint64_t stores_since; /* see OP_STORES_SETTLED; 0 after any synchronization but a fence */
};

/* A rank's memory in a window. */
struct window_target {
    CACHE_ALIGNED char *base;
    MPI_Aint size;
    MPI_Aint displacement_unit;
    int unit_attribute; /* MPI_WIN_DISP_UNIT is an int */
    struct call created_by;
    struct target_assertions assertions;

    CACHE_ALIGNED struct fair_lock lock;

    pthread_mutex_t mutex; /* makes accumulates atomic, and guards the attachments */
    struct attachments attachments;
};

/* What the members share. */
struct window_memory {
    uint64_t name; /* for observers: its first PE, and how many windows that has been first in */
    _Atomic int references;
    int size;
    char *shared_block; /* of MPI_Win_allocate_shared */
    struct window_target *targets;
};

struct rank_list {
    bool is_open; /* the epoch that it belongs to */
    int count;
    int *ranks; /* ascending */
};

struct window {
    struct object object;
    struct comm *comm; /* its own, which also has its name, hints and error handler */
    struct window_memory *memory;
    int flavor, model;
    const void *freeable; /* see memory_rules.h */
    char *own_block;      /* of MPI_Win_allocate */

    _Atomic bool is_fenced;
    _Atomic bool has_left_fence; /* for another kind of epoch, which only --check minds */
    enum { NOT_ALL_LOCKED, ALL_LOCKED, ALL_ASSUMED_LOCKED } all_locked;
    struct rank_list started, posted;
    pthread_mutex_t mutex; /* guards the rest */
    struct held_lock *locks;
    struct fence_history fences;
    void **pending_records; /* of accesses that observers have deferred */
    size_t pending_count, pending_room;
};

/* NULL on an error. From here on, the entry's errors go to the window's handler. */
struct window *window_of(struct entry *entry, MPI_Win handle);
/* Its communicator, or MPI_COMM_WORLD on an error. */
struct comm *window_comm_of(struct entry *entry, MPI_Win handle);

/* Takes over a reference to an object, and releases it some time after it is done. */
void window_keep_until(struct window *window, void *record, bool (*is_done)(const void *record));

/* The value of a builtin attribute. */
void *window_builtin(struct window *window, int key);

/* Whether a passive epoch is open on that rank, or with MPI_ANY_SOURCE, on any. */
bool window_is_locked(struct window *window, int rank);
void window_forget_locks(struct window *window);

/* For the window's creation and its fences, under --check. */
void window_settle_stores(struct call call, struct window *window, bool asserts_none);

/* For a lock, a start or a free, which shows that the last fence opened no epoch. */
void window_leave_fence(const struct entry *entry, struct window *window);

/* Whether any epoch allows an access to that rank. */
bool window_may_access(struct window *window, int rank);

/* After MPI_Win_start, waits until that rank has exposed its memory. */
void window_await_post(struct entry *entry, const struct window *window, int rank);

/* Any assertion is accepted if it has no bits but these. */
bool require_assertion(struct entry *entry, int assertion, int allowed);
