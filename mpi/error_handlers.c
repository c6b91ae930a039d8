/* Error handlers. Under the default one an error is a finding. The handler of a window or a file is
 * that of the communicator inside it. */
#include "mpi/errors.h"
#include "mpi/files/file.h"
#include "mpi/files/ignored_errors.h"
#include "mpi/handle_numbers.h"
#include "mpi/sessions.h"
#include "mpi/windows/window.h"

#include <stdarg.h>

struct errhandler {
    struct object object;
    /* A program's own handler has one of these. */
    MPI_Comm_errhandler_function *for_comm;
    MPI_Win_errhandler_function *for_window;
    MPI_File_errhandler_function *for_file;
    MPI_Session_errhandler_function *for_session;
    bool is_fortran;
};

struct errhandler errors_are_fatal = {.object.handle = MPI_ERRORS_ARE_FATAL};
struct errhandler file_errors_return = {.object.handle = MPI_ERRORS_RETURN};
static struct errhandler errors_abort = {.object.handle = MPI_ERRORS_ABORT};
static struct errhandler errors_return = {.object.handle = MPI_ERRORS_RETURN};

bool comm_errors_are_fatal(const struct comm *comm)
{
    return comm->errhandler == &errors_are_fatal || comm->errhandler == &errors_abort;
}

struct comm *comm_for_other_errors(const struct mpi_pe *pe)
{
    return pe->self_has_handler ? pe->self : pe->world;
}

static struct finding *error_finding(struct call call, int code, const char *text)
{
    const struct error_class *class = standard_error_class(code);
    struct finding *finding =
        finding_new(class ? class->finding : FINDING_MPI_ERROR, "%s: %s", call.routine, text);
    finding_site(finding, this_pe->number, call);
    if (class)
        finding_detail(finding, "the error class is %s (%s)", class->name, class->meaning);
    if (class && class->help)
        finding_help(finding, "%s", class->help);
    return finding;
}

void errhandler_set_fortran(struct mpi_pe *pe, MPI_Errhandler handle)
{
    struct errhandler *handler = handle_find(&pe->tables[OBJECT_ERRHANDLER], (uintptr_t)handle);
    handler->is_fortran = true;
}

/* The handler may use its handle, even if the program freed it while a request was pending. */
static void call_handler(struct entry *entry, struct comm *comm, int code)
{
    const struct errhandler *handler = comm->errhandler;
    bool is_fortran = handler->is_fortran;
    code = to_program(CONSTANT_ERROR, code);
    if (handler->for_comm) {
        handler->for_comm(&(MPI_Comm){handle_for_callback(object_hand_out(comm), is_fortran)},
                          &code);
        object_take_back(comm);
    } else if (handler->for_session) {
        handler->for_session(&(MPI_Session){handle_for_callback(comm->object.handle, is_fortran)},
                             &code);
    } else if (handler->for_window) {
        handler->for_window(&(MPI_Win){handle_for_callback(comm->window, is_fortran)}, &code);
    } else if (handler->for_file) {
        handler->for_file(&(MPI_File){handle_for_callback(comm->file, is_fortran)}, &code);
        entry->is_forgiven = code == MPI_SUCCESS;
    }
}

static PRINTF_LIKE(3, 0) struct finding *raise_error(struct entry *entry, int code,
                                                     const char *format, va_list arguments)
{
    if (entry->error)
        return NULL;
    entry->error = code;
    struct mpi_pe *pe = this_pe->mpi;
    struct comm *comm = entry->comm ? entry->comm : pe ? comm_for_other_errors(pe) : NULL;
    bool is_returned_by_default = comm && comm->errhandler == &file_errors_return;
    char text[2 * MPI_MAX_ERROR_STRING];
    vsnprintf(text, sizeof text, format, arguments);
    if (pe)
        remember_error(pe, code, entry->call, text);
    if (comm && !comm_errors_are_fatal(comm) && !is_returned_by_default) {
        call_handler(entry, comm, code);
        return NULL;
    }
    if (!is_returned_by_default)
        return error_finding(entry->call, code, text);
    note_returned_file_error(entry, text);
    return NULL;
}

struct finding *reject_in_detail(struct entry *entry, int code, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    struct finding *finding = raise_error(entry, code, text, arguments);
    va_end(arguments);
    return finding;
}

int reject(struct entry *entry, int code, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    struct finding *finding = raise_error(entry, code, text, arguments);
    va_end(arguments);
    if (finding)
        finding_stop(finding);
    return entry->error;
}

int reject_leniently(struct entry *entry, int code, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    struct finding *finding = raise_error(entry, code, text, arguments);
    va_end(arguments);
    if (finding) {
        entry->error = MPI_SUCCESS;
        finding_report(finding);
    }
    return entry->error;
}

static struct errhandler *errhandler_of(struct entry *entry, MPI_Errhandler handle)
{
    if (handle == MPI_ERRORS_ARE_FATAL)
        return &errors_are_fatal;
    if (handle == MPI_ERRORS_ABORT)
        return &errors_abort;
    if (handle == MPI_ERRORS_RETURN)
        return &errors_return;
    struct errhandler *handler = object_of(entry, OBJECT_ERRHANDLER, handle);
    return handler ? handler : &errors_return;
}

static int create_handler(struct entry *entry, struct errhandler model, MPI_Errhandler *result)
{
    if (!model.for_comm && !model.for_window && !model.for_file && !model.for_session)
        reject(entry, MPI_ERR_ARG, "the function is null");
    if (!require_pointer(entry, result, "result"))
        return entry->error;
    struct errhandler *handler = object_new(OBJECT_ERRHANDLER, sizeof *handler, NULL);
    handler->object.made_by = entry->call;
    model.object = handler->object;
    *handler = model;
    *result = handler->object.handle;
    return MPI_SUCCESS;
}

int comm_take_handler(struct entry *entry, struct comm *comm, MPI_Errhandler handle)
{
    struct errhandler *handler = errhandler_of(entry, handle);
    bool is_session = comm->session == comm;
    if ((handler->for_comm && (comm->window || comm->file || is_session)) ||
        (handler->for_session && !is_session) || (handler->for_window && !comm->window) ||
        (handler->for_file && !comm->file))
        reject(entry, MPI_ERR_ERRHANDLER,
               "the error handler was created for another kind of object");
    if (entry->error)
        return entry->error;
    object_retain(handler);
    object_release(atomic_exchange(&comm->errhandler, handler));
    if (comm == entry->pe->self)
        entry->pe->self_has_handler = true;
    return MPI_SUCCESS;
}

static int get_handler(struct entry *entry, struct comm *comm, MPI_Errhandler *result)
{
    if (require_pointer(entry, result, "result"))
        *result = object_hand_out(comm->errhandler);
    return entry->error;
}

static int invoke_handler(struct entry *entry, struct comm *comm, int code)
{
    if (entry->error)
        return entry->error;
    char text[MPI_MAX_ERROR_STRING];
    describe_error_code(entry->pe, code, text);
    entry->comm = comm;
    reject(entry, code, "the program raises error %d%s%s", to_program(CONSTANT_ERROR, code),
           *text ? ", " : "", text);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Comm_create_errhandler, MPI_Comm_errhandler_function *function,
        MPI_Errhandler *errhandler)
{
    return create_handler(ENTER(), (struct errhandler){.for_comm = function}, errhandler);
}

/* mpi4py sets that of a duplicate before MPI_Comm_idup is complete, as the usual libraries allow.
 */
ROUTINE(MPI_Comm_set_errhandler, MPI_Comm comm, MPI_Errhandler errhandler)
{
    struct entry *entry = ENTER();
    struct comm *made = handle_find(&entry->pe->tables[OBJECT_COMM], (uintptr_t)comm);
    if (made && !made->group)
        return comm_take_handler(entry, made, errhandler);
    return comm_take_handler(entry, comm_of(entry, comm), errhandler);
}

ROUTINE(MPI_Comm_get_errhandler, MPI_Comm comm, MPI_Errhandler *errhandler)
{
    struct entry *entry = ENTER();
    return get_handler(entry, comm_of(entry, comm), errhandler);
}

ROUTINE(MPI_Comm_call_errhandler, MPI_Comm comm, int errorcode)
{
    struct entry *entry = ENTER();
    return invoke_handler(entry, comm_of(entry, comm), errorcode);
}

ROUTINE(MPI_Win_create_errhandler, MPI_Win_errhandler_function *function,
        MPI_Errhandler *errhandler)
{
    return create_handler(ENTER(), (struct errhandler){.for_window = function}, errhandler);
}

ROUTINE(MPI_Win_set_errhandler, MPI_Win win, MPI_Errhandler errhandler)
{
    struct entry *entry = ENTER();
    return comm_take_handler(entry, window_comm_of(entry, win), errhandler);
}

ROUTINE(MPI_Win_get_errhandler, MPI_Win win, MPI_Errhandler *errhandler)
{
    struct entry *entry = ENTER();
    return get_handler(entry, window_comm_of(entry, win), errhandler);
}

ROUTINE(MPI_Win_call_errhandler, MPI_Win win, int errorcode)
{
    struct entry *entry = ENTER();
    return invoke_handler(entry, window_comm_of(entry, win), errorcode);
}

ROUTINE(MPI_File_create_errhandler, MPI_File_errhandler_function *function,
        MPI_Errhandler *errhandler)
{
    return create_handler(ENTER(), (struct errhandler){.for_file = function}, errhandler);
}

ROUTINE(MPI_File_set_errhandler, MPI_File file, MPI_Errhandler errhandler)
{
    struct entry *entry = ENTER();
    return comm_take_handler(entry, file_comm_of(entry, file), errhandler);
}

ROUTINE(MPI_File_get_errhandler, MPI_File file, MPI_Errhandler *errhandler)
{
    struct entry *entry = ENTER();
    return get_handler(entry, file_comm_of(entry, file), errhandler);
}

ROUTINE(MPI_File_call_errhandler, MPI_File fh, int errorcode)
{
    struct entry *entry = ENTER();
    return invoke_handler(entry, file_comm_of(entry, fh), errorcode);
}

ROUTINE(MPI_Session_create_errhandler, MPI_Session_errhandler_function *function,
        MPI_Errhandler *errhandler)
{
    return create_handler(ENTER_ANY_TIME(), (struct errhandler){.for_session = function},
                          errhandler);
}

ROUTINE(MPI_Session_set_errhandler, MPI_Session session, MPI_Errhandler errhandler)
{
    struct entry *entry = ENTER();
    return comm_take_handler(entry, session_of(entry, session), errhandler);
}

ROUTINE(MPI_Session_get_errhandler, MPI_Session session, MPI_Errhandler *errhandler)
{
    struct entry *entry = ENTER();
    return get_handler(entry, session_of(entry, session), errhandler);
}

ROUTINE(MPI_Session_call_errhandler, MPI_Session session, int errorcode)
{
    struct entry *entry = ENTER();
    return invoke_handler(entry, session_of(entry, session), errorcode);
}

ROUTINE(MPI_Errhandler_create, MPI_Handler_function *function, MPI_Errhandler *errhandler)
{
    return create_handler(ENTER(), (struct errhandler){.for_comm = function}, errhandler);
}

ROUTINE(MPI_Errhandler_set, MPI_Comm comm, MPI_Errhandler errhandler)
{
    struct entry *entry = ENTER();
    return comm_take_handler(entry, comm_of(entry, comm), errhandler);
}

ROUTINE(MPI_Errhandler_get, MPI_Comm comm, MPI_Errhandler *errhandler)
{
    struct entry *entry = ENTER();
    return get_handler(entry, comm_of(entry, comm), errhandler);
}

ROUTINE(MPI_Errhandler_free, MPI_Errhandler *errhandler)
{
    struct entry *entry = ENTER_ANY_TIME();
    if (!require_pointer(entry, errhandler, "error handler"))
        return entry->error;
    object_take_back(errhandler_of(entry, *errhandler));
    *errhandler = MPI_ERRHANDLER_NULL;
    return entry->error;
}
