/* Opening, closing and deleting files. Each name is resolved in its own PE's folder. */
#include "core/findings/finding.h"
#include "core/job/repetition.h"
#include "core/memory.h"
#include "mpi/files/access.h"
#include "mpi/files/agreement.h"
#include "mpi/files/ignored_errors.h"
#include "mpi/files/representation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static const struct {
    int bit;
    const char *name;
} modes[] = {
    {MPI_MODE_RDONLY, "RDONLY"},
    {MPI_MODE_WRONLY, "WRONLY"},
    {MPI_MODE_RDWR, "RDWR"},
    {MPI_MODE_CREATE, "CREATE"},
    {MPI_MODE_EXCL, "EXCL"},
    {MPI_MODE_APPEND, "APPEND"},
    {MPI_MODE_SEQUENTIAL, "SEQUENTIAL"},
    {MPI_MODE_UNIQUE_OPEN, "UNIQUE_OPEN"},
    {MPI_MODE_DELETE_ON_CLOSE, "DELETE_ON_CLOSE"},
};

static void check_mode(struct entry *entry, int mode)
{
    int access = mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR), unknown = mode;
    for (size_t index = 0; index < COUNT_OF(modes); index++)
        unknown &= ~modes[index].bit;
    if (unknown)
        reject(entry, MPI_ERR_AMODE, "the mode has bits that are no file's MPI_MODE_ constants");
    if (!access || access & (access - 1))
        reject(entry, MPI_ERR_AMODE,
               "the mode needs just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (mode & MPI_MODE_RDONLY && mode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        reject(entry, MPI_ERR_AMODE, "MPI_MODE_RDONLY rules out MPI_MODE_CREATE and MPI_MODE_EXCL");
    if (mode & MPI_MODE_RDWR && mode & MPI_MODE_SEQUENTIAL)
        reject(entry, MPI_ERR_AMODE, "MPI_MODE_RDWR rules out MPI_MODE_SEQUENTIAL");
}

static void describe_mode(char *text, size_t room, int mode)
{
    size_t used = 0;
    for (size_t index = 0; index < COUNT_OF(modes); index++)
        if (mode & modes[index].bit)
            used += (size_t)snprintf(text + used, room - used, "%s MPI_MODE_%s",
                                     used ? " |" : "with", modes[index].name);
}

/* MPICH lets a name begin with the kind of file system. */
static const char *path_of(const char *name)
{
    static const char *const prefixes[] = {"ufs:", "nfs:", "lustre:", "gpfs:"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++)
        if (strncmp(name, prefixes[index], strlen(prefixes[index])) == 0)
            return name + strlen(prefixes[index]);
    return name;
}

static char *absolute_path(const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = folder ? format_text("%s/%s", folder, path) : format_text("%s", path);
    free(folder);
    return absolute;
}

/* These return an errno, or 0. */

static int identify(int descriptor, struct file_identity *identity, bool *is_ordinary)
{
    struct statx status;
    if (statx(descriptor, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &status))
        return errno;
    struct statx_timestamp birth =
        status.stx_mask & STATX_BTIME ? status.stx_btime : (struct statx_timestamp){0};
    *identity =
        (struct file_identity){makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
                               (uint64_t)birth.tv_sec * 1000000000 + birth.tv_nsec};
    *is_ordinary = S_ISREG(status.stx_mode);
    return S_ISDIR(status.stx_mode) ? EISDIR : 0;
}

/* Runs of a search that change files must not be made side by side. */
static void note_change_of_files(void)
{
    if (active_repetition)
        active_repetition->note_file_written();
}

/* Without O_NONBLOCK, opening a pipe would wait for its other end. */
static int open_descriptor(struct file *file, bool is_first)
{
    int mode = file->mode, flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    flags |= mode & MPI_MODE_RDONLY ? O_RDONLY : mode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (mode & MPI_MODE_CREATE)
        flags |= is_first && mode & MPI_MODE_EXCL ? O_CREAT | O_EXCL : O_CREAT;
    if (!(mode & MPI_MODE_RDONLY))
        note_change_of_files();
    file->descriptor = open(path_of(file->name), flags, DEFFILEMODE);
    return file->descriptor < 0 ? errno
                                : identify(file->descriptor, &file->identity, &file->is_ordinary);
}

static int close_descriptor(struct file *file)
{
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return descriptor >= 0 && close(descriptor) && errno != EINTR ? errno : 0;
}

static bool is_same_file(const struct file_identity *one, const struct file_identity *other)
{
    return one->device == other->device && one->inode == other->inode;
}

static void dispose_file(void *object)
{
    struct file *file = object;
    /* The thread that closes the job may have other descriptors than the PE had. */
    struct file_identity identity = {0};
    if (this_pe->mpi ||
        (file->descriptor >= 0 && !identify(file->descriptor, &identity, &file->is_ordinary) &&
         is_same_file(&identity, &file->identity)))
        close_descriptor(file);
    if (file->shared && !--file->shared->references)
        free(file->shared);
    view_for_types(&file->view, object_release);
    object_release(file->comm);
    free(file->path_to_delete);
    free(file->name);
}

static struct file *new_file(struct entry *entry, const char *name, int mode)
{
    struct datatype *byte = predefined_datatype(MPI_BYTE);
    struct file *file = object_new(OBJECT_FILE, sizeof *file, dispose_file);
    file->object.made_by = entry->call;
    file->comm = comm_new(entry->comm);
    file->comm->file = file->object.handle;
    snprintf(file->comm->name, sizeof file->comm->name, "'%s'", name);
    file->name = format_text("%s", name);
    if (mode & MPI_MODE_DELETE_ON_CLOSE)
        file->path_to_delete = absolute_path(path_of(name));
    file->mode = mode;
    file->descriptor = -1;
    file->view = (struct file_view){0, byte, byte, &native_representation, byte, 1, 1, false};
    return file;
}

static void create_file(struct file_agreement *own, const struct round *round)
{
    struct shared_file *shared = allocate(1, sizeof *shared);
    shared->references = round->size;
    shared->id = completion_queue_new_id();
    for (int rank = 0; rank < round->size; rank++)
        agreement_in(round, rank)->file->shared = shared;
    own->failure = open_descriptor(own->file, true);
}

static bool begin_opening(const struct round *round)
{
    begin_file_agreement(round);
    return split_begin(round);
}

static void report_scattered(const struct round *round, int other)
{
    struct finding *finding = finding_new(FINDING_COLLECTIVE_MISMATCH,
                                          "PEs meet in one MPI_File_open with different files");
    for (int side = 0; side < 2; side++) {
        const struct part *part = round->parts[side * other];
        finding_site_noted(finding, part_pe(part), part->call, "opens '%s'",
                           agreement_in(round, side * other)->file->name);
    }
    finding_help(finding, "name one file on every member, each from its own working folder; for a "
                          "file of its own, a rank passes MPI_COMM_SELF");
    finding_tolerate(finding);
}

static void compare_files(struct file_agreement *own, const struct round *round)
{
    struct shared_file *shared = own->file->shared;
    for (int rank = 1; rank < round->size && !shared->is_scattered; rank++)
        if (!is_same_file(&agreement_in(round, 0)->file->identity,
                          &agreement_in(round, rank)->file->identity)) {
            shared->is_scattered = true;
            report_scattered(round, rank);
        }
    shared->pointer = agreement_in(round, 0)->file->pointer;
}

struct file_opening {
    struct comm *parent;
    struct file *file;
};

/* One member opens it before the others, so that MPI_MODE_EXCL fails for all or for none. */
static void open_together(struct entry *entry, void *argument)
{
    static const struct mpi_collective creation = {
        {"opening of a file", begin_opening, NULL}, FLOW_ALL_TO_ALL, .conclude = join_new_comm};
    static const struct mpi_collective comparison =
        FILE_AGREEMENT("comparison of files", FLOW_ALL_TO_ALL);
    const struct file_opening *opening = argument;
    struct file *file = opening->file;
    struct file_agreement agreement = {file, .settle = create_file};
    describe_mode(agreement.terms, sizeof agreement.terms, file->mode);
    take_part(entry, opening->parent, &creation,
              &(struct mpi_part){.extra = &agreement, .made = file->comm});
    if (!require_agreement(entry, &agreement))
        return;
    MPI_Offset size = 0;
    if (!agreement.failure && file->descriptor < 0)
        agreement.failure = open_descriptor(file, false);
    if (!agreement.failure)
        agreement.failure = file_size(file, &size);
    file->pointer = file->mode & MPI_MODE_APPEND ? size : 0;
    agreement.settle = compare_files;
    agree(entry, &comparison, &agreement);
    reject_failure(entry, agreement.failure, "open", file->name);
    if (entry->error)
        return;
    struct op opened = file_op(OP_FILE_SYNCED, entry->call, file);
    opened.file.is_empty = !size;
    observe_notice(opened);
}

ROUTINE(MPI_File_open, MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct entry *entry = ENTER();
    struct comm *parent = intracomm_of(entry, comm);
    enter_without_file(entry);
    if (require_pointer(entry, fh, "new file"))
        *fh = MPI_FILE_NULL;
    check_mode(entry, amode);
    if (!require_pointer(entry, filename, "file name"))
        return file_result(entry);
    struct file *file = new_file(entry, filename, amode);
    comm_take_hints(entry, file->comm, info);
    if (perform_call(entry, -1, 0, open_together, &(struct file_opening){parent, file})) {
        object_take_back(file);
    } else {
        note_opened_file(entry->pe);
        *fh = file->object.handle;
    }
    return file_result(entry);
}

static int delete_path(const char *path)
{
    note_change_of_files();
    return unlink(path) ? errno : 0;
}

static void delete_once(struct file_agreement *own, const struct round *round)
{
    for (int rank = 0; rank < (own->file->shared->is_scattered ? round->size : 1); rank++) {
        int failure = delete_path(agreement_in(round, rank)->file->path_to_delete);
        if (failure && failure != ENOENT)
            own->failure = failure;
    }
}

static void close_together(struct entry *entry, void *argument)
{
    static const struct mpi_collective closing =
        FILE_AGREEMENT("closing of a file", FLOW_ALL_TO_ALL);
    struct file *file = argument;
    abandon_accesses(entry, file);
    observe_notice(file_op(OP_FILE_SYNCED, entry->call, file));
    /* The descriptor is still needed for the work of earlier collectives. */
    struct file_agreement agreement = {file, .settle = file->path_to_delete ? delete_once : NULL};
    meet(&(struct entry){entry->call, entry->pe, entry->comm, .op = entry->op}, file->comm,
         &closing, &agreement);
    observe_notice(file_op(OP_FILE_CLOSED, entry->call, file));
    reject_failure(entry, close_descriptor(file), "finish writing", file->name);
    reject_failure(entry, agreement.failure, "delete", file->name);
}

ROUTINE(MPI_File_close, MPI_File *fh)
{
    struct entry *entry = ENTER();
    enter_without_file(entry);
    struct file *file = require_pointer(entry, fh, "file") ? file_of(entry, *fh) : NULL;
    if (!file)
        return file_result(entry);
    perform_call(entry, -1, 0, close_together, file);
    object_take_back(file);
    *fh = MPI_FILE_NULL;
    return file_result(entry);
}

static void delete_named(struct entry *entry, void *name)
{
    reject_failure(entry, delete_path(path_of(name)), "delete", name);
}

ROUTINE(MPI_File_delete, const char *filename, MPI_Info info)
{
    struct entry *entry = ENTER();
    enter_without_file(entry);
    hints_of(entry, info);
    require_pointer(entry, filename, "file name");
    perform_call(entry, -1, 0, delete_named, (char *)filename);
    return file_result(entry);
}
