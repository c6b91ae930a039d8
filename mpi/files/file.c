#include "mpi/files/file.h"

#include "core/system/error_text.h"
#include "core/waiting/wait.h"
#include "mpi/communicators/group.h"

#include <sys/stat.h>

struct file *file_of(struct entry *entry, MPI_File handle)
{
    struct file *file = handle_find(&entry->pe->tables[OBJECT_FILE], (uintptr_t)handle);
    if (file && file->object.handed_out) {
        entry->comm = file->comm;
        return file;
    }
    enter_without_file(entry);
    return object_of(entry, OBJECT_FILE, handle);
}

struct comm *file_comm_of(struct entry *entry, MPI_File handle)
{
    if (handle == MPI_FILE_NULL)
        enter_without_file(entry);
    else
        file_of(entry, handle);
    return entry->comm;
}

static int class_of_failure(int failure)
{
    switch (failure) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return MPI_ERR_BAD_FILE;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case EFAULT:
        return MPI_ERR_BUFFER;
    default:
        return MPI_ERR_IO;
    }
}

void reject_failure(struct entry *entry, int failure, const char *action, const char *name)
{
    if (failure)
        reject(entry, class_of_failure(failure), "cannot %s '%s': %s", action, name,
               failure == EFAULT ? "the buffer is not all valid memory" : error_text(failure));
}

bool require_random_access(struct entry *entry, const struct file *file)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        reject(entry, MPI_ERR_UNSUPPORTED_OPERATION,
               "'%s' is open with MPI_MODE_SEQUENTIAL, for shared and ordered accesses only",
               file->name);
    return !entry->error;
}

int file_size(const struct file *file, MPI_Offset *size)
{
    struct stat status;
    if (fstat(file->descriptor, &status))
        return errno;
    *size = status.st_size;
    return 0;
}

struct file_lock_wait {
    struct wait wait;
    const struct file *file;
};

static bool is_unlocked(const struct wait *wait)
{
    return !CONTAINER_OF(wait, struct file_lock_wait, wait)->file->shared->is_locked;
}

static void describe_lock(const struct wait *wait, FILE *out)
{
    fprintf(out, "for another rank's access to '%s'",
            CONTAINER_OF(wait, struct file_lock_wait, wait)->file->name);
}

static void take_lock(struct entry *entry, void *argument)
{
    const struct file *file = argument;
    struct file_lock_wait awaited = {
        {entry->call, is_unlocked, describe_lock, &file->shared->bell, RUNG_SURELY}, file};
    while (atomic_exchange(&file->shared->is_locked, true))
        wait_until_over(&awaited.wait);
}

static void release_lock(struct entry *entry, void *argument)
{
    (void)entry;
    const struct file *file = argument;
    file->shared->is_locked = false;
    bell_ring_lightly(&file->shared->bell);
}

static void use_lock(struct entry *entry, enum op_kind kind, routine_work *work, struct file *file)
{
    struct op op = {kind, file->comm->group->pes[0],
                    .lock = {(char *)&file->shared->is_locked, .is_taken = true}};
    if (UNLIKELY(job.is_observed))
        perform_observed(entry, &op, work, file);
    else
        work(entry, file);
}

void file_lock(struct entry *entry, struct file *file)
{
    use_lock(entry, OP_LOCK, take_lock, file);
}

void file_unlock(struct entry *entry, struct file *file)
{
    use_lock(entry, OP_UNLOCK, release_lock, file);
}

struct op file_op(enum op_kind kind, struct call call, const struct file *file)
{
    return (struct op){kind, -1, call,
                       .file = {.identity = &file->identity,
                                .name = file->name,
                                .opening = file->shared->id,
                                .is_atomic = file->is_atomic}};
}

ROUTINE(MPI_File_get_size, MPI_File fh, MPI_Offset *size)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (file && require_pointer(entry, size, "result"))
        reject_failure(entry, file_size(file, size), "measure", file->name);
    if (UNLIKELY(job.is_observed))
        observe_poll(this_call);
    return file_result(entry);
}

ROUTINE(MPI_File_get_group, MPI_File fh, MPI_Group *group)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (file)
        give_group_of(entry, group, file->comm);
    return file_result(entry);
}

ROUTINE(MPI_File_get_amode, MPI_File fh, int *amode)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (file)
        give_int(entry, amode, file->mode);
    return file_result(entry);
}

ROUTINE(MPI_File_get_atomicity, MPI_File fh, int *flag)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (file)
        give_int(entry, flag, file->is_atomic);
    return file_result(entry);
}

ROUTINE(MPI_File_get_info, MPI_File fh, MPI_Info *info_used)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (!file)
        return file_result(entry);
    struct info *hints = info_new();
    info_merge(hints, file->comm->hints);
    info_set(hints, "filename", file->name);
    give_info(entry, info_used, hints);
    object_release(hints);
    return file_result(entry);
}
