/* Open files. Each rank has a descriptor of its own, since each PE has its own table. Whoever does
 * the work of a collective therefore uses its own rank's descriptor, for every member's data.
 *
 * Nothing is cached: a write has reached the kernel when it is complete. */
#pragma once

#include "core/system/bell.h"
#include "mpi/files/defaults.h"
#include "mpi/files/view.h"

/* What the members share. */
struct shared_file {
    _Atomic int references;
    uint64_t id;
    _Atomic MPI_Offset pointer; /* in etypes */
    /* The names led to different files, which the standard forbids and libraries allow. Each rank
     * then works on its own. */
    bool is_scattered;
    /* Guards the pointer, and accesses in atomic mode. */
    _Atomic bool is_locked;
    struct bell bell;
};

struct file {
    struct object object;
    struct comm *comm; /* its own, which also has its hints and error handler */
    struct shared_file *shared;
    char *name;
    char *path_to_delete; /* absolute, since the PE may change folder; or NULL */
    int mode, descriptor;
    bool is_atomic, is_ordinary; /* and not a device, such as /dev/null */
    struct file_identity identity;
    struct file_view view;
    _Atomic MPI_Offset pointer; /* in etypes */
    MPI_Request split;          /* a split collective that has begun, or NULL */
    /* The nonblocking ones that the program has not completed, under the PE's lock. */
    struct file_access *accesses;
};

/* NULL on an error. From here on, the entry's errors go to the file's handler. */
struct file *file_of(struct entry *entry, MPI_File handle);
/* The communicator that holds the handler, also for MPI_FILE_NULL. */
struct comm *file_comm_of(struct entry *entry, MPI_File handle);

/* Raises an errno's error: "cannot write to 'name': ...". Does nothing for 0. */
void reject_failure(struct entry *entry, int failure, const char *action, const char *name);

/* Tells whether the entry is still free of errors, as it is not with MPI_MODE_SEQUENTIAL. */
bool require_random_access(struct entry *entry, const struct file *file);

/* Returns an errno, or 0. */
int file_size(const struct file *file, MPI_Offset *size);

void file_lock(struct entry *entry, struct file *file);
void file_unlock(struct entry *entry, struct file *file);

/* The fields that every op on the file has. */
struct op file_op(enum op_kind kind, struct call call, const struct file *file);
