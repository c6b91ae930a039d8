/* The routines for views, and for the individual and shared file pointers. */
#include "mpi/files/access.h"
#include "mpi/files/agreement.h"
#include "mpi/files/layout.h"
#include "mpi/rules.h"

static MPI_Offset byte_offset_of(struct entry *entry, const struct file_view *view,
                                 MPI_Offset offset)
{
    struct file_range range = range_at(entry, view, offset, 0);
    return view_byte_offset(view, range.first);
}

static struct datatype *committed_type_of(struct entry *entry, MPI_Datatype handle,
                                          const char *role)
{
    struct datatype *type = datatype_of(entry, handle);
    if (!type->is_committed)
        reject(entry, MPI_ERR_TYPE, "the %s is not committed", role);
    return type;
}

static void check_displacement(struct entry *entry, const struct file *file,
                               MPI_Offset displacement)
{
    bool is_current = displacement == MPI_DISPLACEMENT_CURRENT;
    if (!is_current && file->mode & MPI_MODE_SEQUENTIAL)
        reject(entry, MPI_ERR_ARG, "MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT");
    if (displacement < 0 && !(is_current && file->mode & MPI_MODE_SEQUENTIAL))
        reject(entry, MPI_ERR_ARG, "the displacement is negative (%lld)%s", (long long)displacement,
               is_current ? "; MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL" : "");
}

static void rewind_shared_pointer(struct file_agreement *own, const struct round *round)
{
    (void)round;
    own->value = atomic_exchange(&own->file->shared->pointer, 0);
}

struct view_change {
    struct file_agreement agreement;
    struct file_view view; /* afterwards, the one that is not in force */
};

static void change_view(struct entry *entry, void *argument)
{
    static const struct mpi_collective setting =
        FILE_AGREEMENT("setting of a file's view", FLOW_ALL_TO_ALL);
    struct view_change *change = argument;
    struct file *file = change->agreement.file;
    require_no_accesses(entry, file);
    if (!agree(entry, &setting, &change->agreement))
        return;
    struct file_view old = file->view;
    file->view = change->view;
    if (file->view.displacement == MPI_DISPLACEMENT_CURRENT)
        file->view.displacement = byte_offset_of(entry, &old, change->agreement.value);
    file->pointer = 0;
    change->view = old;
}

ROUTINE(MPI_File_set_view, MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
        const char *datarep, MPI_Info info)
{
    struct entry *entry = ENTER();
    struct file *file = file_of(entry, fh);
    if (!file)
        return file_result(entry);
    struct view_change change = {{file, .settle = rewind_shared_pointer}, {.displacement = disp}};
    struct file_view *view = &change.view;
    check_displacement(entry, file, disp);
    view->etype = committed_type_of(entry, etype, "etype");
    view->filetype = committed_type_of(entry, filetype, "filetype");
    view->representation = representation_named(entry, datarep);
    view_for_types(view, object_retain);
    view->layout = layout_in_file(entry, view->representation, view->filetype);
    struct datatype *etype_layout = layout_in_file(entry, view->representation, view->etype);
    view_measure(entry, view, etype_layout, file->mode & MPI_MODE_RDONLY);
    /* The standard wants one extent of the etype too, but libraries let that differ. */
    char *terms = change.agreement.terms;
    int used =
        snprintf(terms, sizeof change.agreement.terms, "with \"%s\"", view->representation->name);
    if (etypes_must_match())
        snprintf(terms + used, sizeof change.agreement.terms - (size_t)used,
                 " and an etype of extent %td", etype_layout->bounds.extent);
    object_release(etype_layout);
    comm_take_hints(entry, file->comm, info);
    perform_call(entry, -1, 0, change_view, &change);
    view_for_types(view, object_release);
    return file_result(entry);
}

ROUTINE(MPI_File_get_view, MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype,
        MPI_Datatype *filetype, char *datarep)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (!file || !require_pointer(entry, disp, "displacement") ||
        !require_pointer(entry, etype, "etype") || !require_pointer(entry, filetype, "filetype") ||
        !require_pointer(entry, datarep, "data representation"))
        return file_result(entry);
    *disp = file->view.displacement;
    *etype = object_hand_out(file->view.etype);
    *filetype = object_hand_out(file->view.filetype);
    const char *name = file->view.representation->name;
    memcpy(datarep, name, strlen(name) + 1);
    return MPI_SUCCESS;
}

ROUTINE(MPI_File_get_type_extent, MPI_File fh, MPI_Datatype datatype, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (!file)
        return file_result(entry);
    struct datatype *layout =
        layout_in_file(entry, file->view.representation, datatype_of(entry, datatype));
    give_count(entry, extent, layout->bounds.extent);
    object_release(layout);
    return file_result(entry);
}

ROUTINE(MPI_File_get_byte_offset, MPI_File fh, MPI_Offset offset, MPI_Offset *disp)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (file)
        give_count(entry, disp, byte_offset_of(entry, &file->view, offset));
    return file_result(entry);
}

static void check_whence(struct entry *entry, int whence)
{
    if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
        reject(entry, MPI_ERR_ARG, "whence is %d, not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END",
               to_program(CONSTANT_WHENCE, whence));
}

/* Replaces the value with where it leads, and moves the pointer there unless that is negative. */
static void seek(struct file_agreement *sought, _Atomic MPI_Offset *pointer)
{
    const struct file_view *view = &sought->file->view;
    MPI_Offset origin = sought->whence == MPI_SEEK_CUR ? *pointer : 0, size = 0;
    if (sought->whence == MPI_SEEK_END) {
        sought->failure = file_size(sought->file, &size);
        size_t end = view_end_in(view, size);
        origin = end ? (MPI_Offset)((end - 1) / view->etype_size + 1) : 0;
    }
    if (__builtin_add_overflow(origin, sought->value, &sought->value))
        sought->value = -1;
    if (sought->value >= 0 && !sought->failure)
        *pointer = sought->value;
}

static void judge_seek(struct entry *entry, const struct file_agreement *sought)
{
    reject_failure(entry, sought->failure, "measure", sought->file->name);
    if (sought->value < 0)
        reject(entry, MPI_ERR_ARG, "it leads to a position before the start of the view");
}

ROUTINE(MPI_File_seek, MPI_File fh, MPI_Offset offset, int whence)
{
    struct entry *entry = ENTER();
    struct file_agreement sought = {file_of(entry, fh), .value = offset, .whence = whence};
    check_whence(entry, whence);
    if (sought.file && require_random_access(entry, sought.file)) {
        seek(&sought, &sought.file->pointer);
        judge_seek(entry, &sought);
    }
    return file_result(entry);
}

static void seek_shared_pointer(struct file_agreement *own, const struct round *round)
{
    (void)round;
    seek(own, &own->file->shared->pointer);
}

ROUTINE(MPI_File_seek_shared, MPI_File fh, MPI_Offset offset, int whence)
{
    static const struct mpi_collective seeking =
        FILE_AGREEMENT("moving of a shared file pointer", FLOW_ALL_TO_ALL);
    struct entry *entry = ENTER();
    struct file_agreement sought = {file_of(entry, fh), .settle = seek_shared_pointer,
                                    .value = offset, .whence = whence};
    check_whence(entry, whence);
    snprintf(sought.terms, sizeof sought.terms, "with offset %lld from %s", (long long)offset,
             whence == MPI_SEEK_SET   ? "MPI_SEEK_SET"
             : whence == MPI_SEEK_CUR ? "MPI_SEEK_CUR"
                                      : "MPI_SEEK_END");
    if (sought.file && require_random_access(entry, sought.file) && agree(entry, &seeking, &sought))
        judge_seek(entry, &sought);
    return file_result(entry);
}

ROUTINE(MPI_File_get_position, MPI_File fh, MPI_Offset *offset)
{
    struct entry *entry = ENTER();
    const struct file *file = file_of(entry, fh);
    if (file && require_random_access(entry, file))
        give_count(entry, offset, file->pointer);
    return file_result(entry);
}

static void read_shared_pointer(struct entry *entry, void *argument)
{
    struct file_agreement *asked = argument;
    file_lock(entry, asked->file);
    asked->value = asked->file->shared->pointer;
    file_unlock(entry, asked->file);
}

ROUTINE(MPI_File_get_position_shared, MPI_File fh, MPI_Offset *offset)
{
    struct entry *entry = ENTER();
    struct file_agreement asked = {.file = file_of(entry, fh)};
    if (asked.file && require_random_access(entry, asked.file) &&
        !perform_call(entry, -1, 0, read_shared_pointer, &asked))
        give_count(entry, offset, asked.value);
    return file_result(entry);
}
