/* The collective routines that change an open file: its size, hints and atomicity, and syncing. */
#include "mpi/files/access.h"
#include "mpi/files/agreement.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void truncate_file(struct file_agreement *own, const struct round *round)
{
    (void)round;
    own->failure = ftruncate(own->file->descriptor, own->value) ? errno : 0;
}

static void reserve_space(struct file_agreement *own, const struct round *round)
{
    (void)round;
    own->failure = own->value ? posix_fallocate(own->file->descriptor, 0, own->value) : 0;
}

static void resize_together(struct entry *entry, void *argument)
{
    static const struct mpi_collective truncation =
        FILE_AGREEMENT("resizing of a file", FLOW_ALL_TO_ALL);
    static const struct mpi_collective reservation =
        FILE_AGREEMENT("preallocation of a file", FLOW_ALL_TO_ALL);
    struct file_agreement *agreement = argument;
    struct file *file = agreement->file;
    bool truncates = agreement->settle == truncate_file;
    require_no_accesses(entry, file);
    if (!agree(entry, truncates ? &truncation : &reservation, agreement))
        return;
    if (file->shared->is_scattered)
        agreement->settle(agreement, NULL);
    reject_failure(entry, agreement->failure, truncates ? "resize" : "make room for", file->name);
}

static int resize(struct entry *entry, MPI_File handle, struct file_agreement agreement)
{
    const struct file *file = agreement.file = file_of(entry, handle);
    if (!file || !require_random_access(entry, file))
        return file_result(entry);
    if (agreement.value < 0)
        reject(entry, MPI_ERR_ARG, "the size is negative (%lld)", (long long)agreement.value);
    if (file->mode & MPI_MODE_RDONLY)
        reject(entry, MPI_ERR_READ_ONLY, "'%s' is open with MPI_MODE_RDONLY", file->name);
    snprintf(agreement.terms, sizeof agreement.terms, "with size %lld", (long long)agreement.value);
    perform_call(entry, -1, 0, resize_together, &agreement);
    return file_result(entry);
}

ROUTINE(MPI_File_set_size, MPI_File fh, MPI_Offset size)
{
    return resize(ENTER(), fh, (struct file_agreement){.settle = truncate_file, .value = size});
}

ROUTINE(MPI_File_preallocate, MPI_File fh, MPI_Offset size)
{
    return resize(ENTER(), fh, (struct file_agreement){.settle = reserve_space, .value = size});
}

ROUTINE(MPI_File_set_info, MPI_File fh, MPI_Info info)
{
    static const struct mpi_collective hinting =
        FILE_AGREEMENT("setting of a file's hints", FLOW_ALL_TO_ALL);
    struct entry *entry = ENTER();
    struct file *file = file_of(entry, fh);
    if (file && !comm_take_hints(entry, file->comm, info))
        agree(entry, &hinting, &(struct file_agreement){.file = file});
    return file_result(entry);
}

ROUTINE(MPI_File_set_atomicity, MPI_File fh, int flag)
{
    static const struct mpi_collective setting =
        FILE_AGREEMENT("setting of a file's atomicity", FLOW_ALL_TO_ALL);
    struct entry *entry = ENTER();
    struct file_agreement agreement = {.file = file_of(entry, fh)};
    snprintf(agreement.terms, sizeof agreement.terms, "with %s", flag ? "true" : "false");
    if (agreement.file && agree(entry, &setting, &agreement))
        agreement.file->is_atomic = flag;
    return file_result(entry);
}

/* A device such as /dev/null has nothing to flush, and says so. */
static void flush_file(struct file_agreement *own, const struct round *round)
{
    (void)round;
    if (!(own->file->mode & MPI_MODE_RDONLY) && fsync(own->file->descriptor) && errno != EINVAL)
        own->failure = errno;
}

/* MPICH's does not wait for the other ranks, so it orders nothing. */
static void sync_together(struct entry *entry, void *argument)
{
    static const struct mpi_collective syncing = FILE_AGREEMENT("syncing of a file", FLOW_NONE);
    struct file *file = argument;
    struct file_agreement agreement = {file, .settle = flush_file};
    require_no_accesses(entry, file);
    observe_notice(file_op(OP_FILE_SYNCED, entry->call, file));
    if (agree(entry, &syncing, &agreement) && file->shared->is_scattered)
        flush_file(&agreement, NULL);
    reject_failure(entry, agreement.failure, "finish writing", file->name);
}

ROUTINE(MPI_File_sync, MPI_File fh)
{
    struct entry *entry = ENTER();
    perform_call(entry, -1, 0, sync_together, file_of(entry, fh));
    return file_result(entry);
}
