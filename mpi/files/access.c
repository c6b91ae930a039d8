#include "mpi/files/access.h"

#include "core/findings/finding.h"
#include "core/memory.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/datatypes/signature.h"
#include "mpi/files/representation.h"
#include "mpi/files/together.h"
#include "mpi/requests/request.h"
#include "mpi/requests/status.h"

#include <stdlib.h>
#include <utlist.h>

struct file_access {
    struct mpi_request request;
    struct file *file;
    unsigned form;
    MPI_Offset offset;
    struct file_view view;
    struct data data; /* the program's */
    char *converted;  /* the same as the file has it, unless the two are alike */
    struct file_transfer transfer;
    struct joint_transfer joint;
    struct mpi_request *round; /* of a nonblocking collective, until it is concluded */
    uint64_t id;               /* for observers */
    bool is_put_off, is_concluded;
    size_t bytes_moved; /* of the program's data, once it is concluded */
    struct file_access *prev, *next;
};

static bool outlasts_call(const struct file_access *access)
{
    return access->form & (ACCESS_NONBLOCKING | ACCESS_SPLIT);
}

struct file_range range_at(struct entry *entry, const struct file_view *view, MPI_Offset offset,
                           size_t size)
{
    size_t first = 0, end;
    if (offset < 0)
        reject(entry, MPI_ERR_ARG, "the offset is negative (%lld)", (long long)offset);
    else if (__builtin_mul_overflow(offset, view->etype_size, &first) ||
             __builtin_add_overflow(first, size, &end) || !view_reaches(view, end))
        reject(entry, MPI_ERR_ARG, "offset %lld leads past the largest possible file",
               (long long)offset);
    return entry->error ? (struct file_range){view, 0, 0} : (struct file_range){view, first, size};
}

static bool is_untyped(const struct datatype *type)
{
    return !has_one_basic_type(type) || type->unit == predefined_datatype(MPI_BYTE) ||
           type->unit == predefined_datatype(MPI_PACKED);
}

static COLD void compare_with_etype(struct call call, const struct file_access *access)
{
    const struct datatype *type = access->data.type, *etype = access->view.etype;
    if (!data_size(&access->data) || is_untyped(type) || is_untyped(etype) ||
        are_one_type(type->unit, etype->unit) || finding_is_repeat(FINDING_TYPE_MISMATCH, call))
        return;
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "%s is given %s, but the view of '%s' is of %s",
                    call.routine, type->unit->name, access->file->name, etype->unit->name);
    finding_site(finding, this_pe->number, call);
    finding_help(finding, "give MPI_File_set_view an etype of the same basic type, or MPI_BYTE; "
                          "offsets count in etypes");
    finding_report(finding);
}

static void check_permission(struct entry *entry, const struct file *file, unsigned form)
{
    if (form & ACCESS_WRITES && file->mode & MPI_MODE_RDONLY)
        reject(entry, MPI_ERR_READ_ONLY, "'%s' is open with MPI_MODE_RDONLY", file->name);
    if (!(form & ACCESS_WRITES) && file->mode & MPI_MODE_WRONLY)
        reject(entry, MPI_ERR_ACCESS, "'%s' is open with MPI_MODE_WRONLY", file->name);
    if (!(form & ACCESS_AT_SHARED_POINTER))
        require_random_access(entry, file);
    if (form & ACCESS_SPLIT && file->split)
        reject(entry, MPI_ERR_IO, "a split collective on '%s' has begun and not ended", file->name);
}

/* All but the transfer's place. */
static void prepare(struct entry *entry, struct file_access *access)
{
    const struct file_view *view = &access->view;
    bool writes = access->form & ACCESS_WRITES;
    struct data data = access->data;
    check_data(entry, "buffer", &data, !writes);
    if (signatures_must_match())
        compare_with_etype(entry->call, access);
    if (!is_like_memory(view->representation) && !entry->error) {
        struct element_tally all =
            represented_part(entry, view->representation, &data, PTRDIFF_MAX);
        access->converted = reallocate(NULL, all.bytes_in_file + 1, 1);
        if (writes && !entry->error)
            convert_part(entry, view->representation, true, &data, all, access->converted);
        data = packed_data(access->converted, all.bytes_in_file);
    }
    size_t size = data_size(&data);
    if (size && !view->layout->size && writes)
        reject(entry, MPI_ERR_IO, "the view of '%s' has no room for any data", access->file->name);
    else if (!view->layout->size)
        size = 0;
    else if (size % view->etype_size)
        reject(entry, MPI_ERR_IO, "%zu bytes are not a whole number of the view's etypes, of %zu",
               size, view->etype_size);
    access->transfer = (struct file_transfer){
        {view, 0, size}, data, writes, .pe = this_pe->number, .call = entry->call};
}

static MPI_Offset take_place(struct entry *entry, struct file_access *access)
{
    struct file *file = access->file;
    size_t size = access->transfer.range.size;
    MPI_Offset etypes = size ? (MPI_Offset)(size / access->view.etype_size) : 0;
    if (access->form & ACCESS_AT_OFFSET)
        return access->offset;
    if (!(access->form & ACCESS_AT_SHARED_POINTER))
        return atomic_fetch_add(&file->pointer, etypes);
    if (access->form & ACCESS_COLLECTIVE)
        return take_turn_at_shared_pointer(entry, file, access->transfer.writes, etypes);
    file_lock(entry, file);
    MPI_Offset offset = atomic_fetch_add(&file->shared->pointer, etypes);
    file_unlock(entry, file);
    return offset;
}

static void join_others(struct entry *entry, struct file_access *access,
                        struct file_transfer *transfer)
{
    MPI_Request handle;
    struct entry joining = *entry;
    access->joint = (struct joint_transfer){.file = access->file, .transfer = transfer};
    transfer_together(outlasts_call(access) ? enter_nonblocking(&joining, &handle) : entry,
                      access->transfer.writes, &access->joint);
    if (outlasts_call(access))
        access->round = object_of(entry, OBJECT_REQUEST, handle);
}

/* A merged transfer takes no lock, and has one descriptor for all. */
static bool moves_own_data(const struct file_access *access)
{
    return !(access->form & ACCESS_COLLECTIVE) || access->file->is_atomic ||
           access->file->shared->is_scattered;
}

static void move_data(struct entry *entry, void *argument)
{
    struct file_access *access = argument;
    if (!moves_own_data(access))
        join_others(entry, access, &access->transfer);
    else if (!access->is_put_off)
        transfer_alone(&access->transfer, access->file->descriptor);
}

static void walk_range(const void *range, region_visitor *visit, void *context)
{
    range_walk(*(const struct file_range *)range, visit, context);
}

static COLD void observe_access(struct entry *entry, struct file_access *access)
{
    struct op op = file_op(OP_FILE_ACCESS, entry->call, access->file);
    op.bytes = access->transfer.range.size;
    op.is_nonblocking = outlasts_call(access);
    op.request = access->id = op.is_nonblocking ? new_request_id() : 0;
    op.file.writes = access->transfer.writes;
    op.file.buffer = data_buffer(&access->data);
    if (access->file->is_ordinary)
        op.file.offsets = (struct buffer){.walk_map = walk_range, .map = &access->transfer.range};
    /* The latest moment is the one that shows up a buffer that is used too soon. */
    access->is_put_off = op.is_nonblocking && !(access->form & ACCESS_COLLECTIVE) &&
                         !access->file->is_atomic && observers_schedule();
    perform_observed(entry, &op, move_data, access);
}

static void start(struct entry *entry, void *argument)
{
    struct file_access *access = argument;
    struct file *file = access->file;
    access->transfer.range =
        range_at(entry, &access->view, take_place(entry, access), access->transfer.range.size);
    if (entry->error)
        return;
    if (file->is_atomic)
        file_lock(entry, file);
    if (UNLIKELY(job.is_observed))
        observe_access(entry, access);
    else
        move_data(entry, access);
    if (file->is_atomic)
        file_unlock(entry, file);
    if (access->form & ACCESS_COLLECTIVE && moves_own_data(access))
        join_others(entry, access, NULL);
}

static void catch_up(struct file_access *access)
{
    if (access->is_put_off)
        transfer_alone(&access->transfer, access->file->descriptor);
    access->is_put_off = false;
}

static void count_bytes_moved(struct entry *entry, struct file_access *access)
{
    const struct representation *representation = access->view.representation;
    access->bytes_moved = access->transfer.range.size - access->transfer.missing;
    if (!access->converted)
        return;
    struct element_tally part =
        represented_part(entry, representation, &access->data, access->bytes_moved);
    access->bytes_moved = part.bytes_in_memory;
    if (!access->transfer.writes)
        convert_part(entry, representation, false, &access->data, part, access->converted);
}

static void end_request(struct entry *entry, struct file_access *access)
{
    MPI_Request handle;
    if (access->round)
        request_finish(entry, access->round, &handle, MPI_STATUS_IGNORE);
    access->round = NULL;
    entry->comm = access->file->comm;
    pthread_mutex_lock(&entry->pe->lock);
    DL_DELETE(access->file->accesses, access);
    pthread_mutex_unlock(&entry->pe->lock);
    catch_up(access);
    if (UNLIKELY(job.is_observed)) {
        struct op ended = file_op(OP_FILE_ACCESS_ENDED, entry->call, access->file);
        ended.request = access->id;
        observe(&ended);
        notice_completion(entry->call, access->id, NULL, -1);
    }
}

static void conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    struct file_access *access = (struct file_access *)request;
    if (!access->is_concluded) {
        access->is_concluded = true;
        if (outlasts_call(access))
            end_request(entry, access);
        count_bytes_moved(entry, access);
    }
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, access->bytes_moved, false);
    reject_failure(entry, access->transfer.failure, access->transfer.writes ? "write to" : "read",
                   access->file->name);
}

static bool is_due(const struct mpi_request *request)
{
    const struct mpi_request *round = ((const struct file_access *)request)->round;
    return !round || round->class->is_due(round);
}

static bool advance(struct mpi_request *request)
{
    struct mpi_request *round = ((struct file_access *)request)->round;
    return !round || round->class->advance(round);
}

static void describe(const struct mpi_request *request, FILE *out)
{
    const struct mpi_request *round = ((const struct file_access *)request)->round;
    if (round)
        round->class->describe(round, out);
    else
        fprintf(out, "for %s", request->call.routine);
}

/* It is too late by now. */
static void cancel(struct entry *entry, struct mpi_request *request)
{
    (void)entry, (void)request;
}

static bool let_go(struct entry *entry, struct mpi_request *request)
{
    const struct file_access *access = (struct file_access *)request;
    if (access->round)
        reject(entry, MPI_ERR_REQUEST, "the request of a collective must be completed, not freed");
    else if (!access->is_concluded)
        conclude(entry, request, MPI_STATUS_IGNORE);
    return false;
}

static uint64_t number(const struct mpi_request *request)
{
    const struct mpi_request *round = ((const struct file_access *)request)->round;
    return round && round->class->number ? round->class->number(round) : 0;
}

static const struct request_class access_class = {
    is_due, advance, describe, conclude, .cancel = cancel, .let_go = let_go, .number = number};

static void free_buffers(struct file_access *access)
{
    free(access->converted);
    free(access->joint.merged.transfers);
}

static void for_objects_used(const struct file_access *access, void (*apply)(void *object))
{
    view_for_types(&access->view, apply);
    apply(access->data.type);
    apply(access->file);
}

static void dispose_access(void *object)
{
    struct file_access *access = object;
    free_buffers(access);
    for_objects_used(access, object_release);
    object_release(access->request.comm);
}

static void start_request(struct entry *entry, struct file_access *access, MPI_Request *result)
{
    for_objects_used(access, object_retain);
    prepare(entry, access);
    if (perform_call(entry, -1, 0, start, access)) {
        object_take_back(access);
        return;
    }
    request_activate(entry, &access->request);
    pthread_mutex_lock(&entry->pe->lock);
    DL_APPEND(access->file->accesses, access);
    pthread_mutex_unlock(&entry->pe->lock);
    *result = access->request.object.handle;
}

int access_file(struct entry *entry, unsigned form, struct access_arguments arguments)
{
    struct file *file = file_of(entry, arguments.handle);
    status_fill(arguments.status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
    if (arguments.request)
        *arguments.request = MPI_REQUEST_NULL;
    if (!file)
        return file_result(entry);
    struct file_access access = {
        {.class = &access_class, .comm = file->comm},
        file,
        form,
        arguments.offset,
        file->view,
        .data = data_of(entry, arguments.buffer, arguments.count, arguments.datatype),
    };
    check_permission(entry, file, form);
    if (form & ACCESS_NONBLOCKING)
        require_pointer(entry, arguments.request, "request");
    if (entry->error)
        return file_result(entry);
    if (outlasts_call(&access)) {
        start_request(entry, request_keep(&access.request, sizeof access, dispose_access),
                      arguments.request ? arguments.request : &file->split);
        return file_result(entry);
    }
    prepare(entry, &access);
    if (!perform_call(entry, -1, 0, start, &access))
        conclude(entry, &access.request, arguments.status);
    free_buffers(&access);
    return file_result(entry);
}

struct split_ending {
    struct file_access *access;
    MPI_Status *status;
};

static void end_split(struct entry *entry, void *argument)
{
    const struct split_ending *ending = argument;
    struct file *file = ending->access->file;
    request_wait(&ending->access->request, entry->call);
    request_finish(entry, &ending->access->request, &file->split, ending->status);
    file->split = NULL;
    entry->comm = file->comm;
}

int end_split_access(struct entry *entry, unsigned form, MPI_File handle, MPI_Status *status)
{
    const struct file *file = file_of(entry, handle);
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
    struct file_access *access =
        file && file->split ? object_of(entry, OBJECT_REQUEST, file->split) : NULL;
    if (file && !access)
        reject(entry, MPI_ERR_IO, "no split collective has begun on '%s'", file->name);
    if (access && access->form != form && routines_must_match()) {
        char *mistake =
            format_text("it does not match the %s before it", access->request.call.routine);
        report_bad_argument(entry, mistake, "end a split collective with the routine of its name");
        free(mistake);
    }
    perform_call(entry, -1, 0, end_split, &(struct split_ending){access, status});
    return file_result(entry);
}

static void report_open_access(struct call call, const struct file_access *access)
{
    struct call begun = access->request.call;
    struct finding *finding =
        finding_new(FINDING_OPEN_REQUEST, "%s is called while %s is under way on '%s'",
                    call.routine, begun.routine, access->file->name);
    finding_site(finding, this_pe->number, call);
    finding_site_noted(finding, this_pe->number, begun, "%s is not completed", begun.routine);
    finding_help(finding, "first complete it with %s",
                 access->form & ACCESS_SPLIT ? "its _end routine" : "MPI_Wait");
    finding_report(finding);
}

void require_no_accesses(struct entry *entry, struct file *file)
{
    if (file->accesses && requests_must_be_completed())
        report_open_access(entry->call, file->accesses);
    struct file_access *access;
    DL_FOREACH(file->accesses, access)
        catch_up(access);
}

void abandon_accesses(struct entry *entry, struct file *file)
{
    require_no_accesses(entry, file);
    if (file->split)
        end_split(entry,
                  &(struct split_ending){object_of(entry, OBJECT_REQUEST, file->split), NULL});
}
