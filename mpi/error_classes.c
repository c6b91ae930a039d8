/* Error classes and codes: the standard's, and those that a PE adds. */
#include "core/job/attributes.h"
#include "core/memory.h"
#include "mpi/errors.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#define CLASS(code, meaning) [code] = {#code, meaning, FINDING_MPI_ERROR, NULL}
#define FOUND_AS(kind, code, meaning, help) [code] = {#code, meaning, FINDING_##kind, help}

static const struct error_class classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_BUFFER, "invalid buffer",
             "pass the address of a buffer that has room for the data"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_COUNT, "invalid count", "pass a count of 0 or more"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_TYPE, "invalid datatype",
             "use a predefined datatype, or your own between MPI_Type_commit and MPI_Type_free"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_TAG, "invalid tag",
             "tags run from 0 to the attribute MPI_TAG_UB; only a receive takes MPI_ANY_TAG"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_COMM, "invalid communicator",
             "a rank that is left out of a new communicator gets MPI_COMM_NULL, and so does the "
             "variable given to MPI_Comm_free"),
    FOUND_AS(BAD_PE, MPI_ERR_RANK, "invalid rank",
             "ranks run from 0 to the size less 1; MPI_PROC_NULL stands for a missing neighbour"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_REQUEST, "invalid request",
             "complete each request once, and set unused ones to MPI_REQUEST_NULL"),
    FOUND_AS(BAD_PE, MPI_ERR_ROOT, "invalid root", "pass the same valid rank on every member"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_GROUP, "invalid group", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_OP, "invalid operation",
             "a predefined operation takes the predefined types that suit it; for others, make "
             "one with MPI_Op_create"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_TOPOLOGY, "invalid topology", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_DIMS, "invalid dimensions", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_ARG, "invalid argument", NULL),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    FOUND_AS(MPI_ERROR, MPI_ERR_TRUNCATE, "message truncated",
             "make the receiving buffer larger; MPI_Probe and MPI_Get_count tell a message's size"),
    CLASS(MPI_ERR_OTHER, "other error"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_PENDING, "pending request"),
    CLASS(MPI_ERR_IN_STATUS, "the error code is in the status"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "invalid access mode"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_ASSERT, "invalid assertion", "pass 0 to assert nothing"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_BASE, "invalid base address", NULL),
    CLASS(MPI_ERR_CONVERSION, "data conversion failed"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_DISP, "invalid displacement", NULL),
    CLASS(MPI_ERR_DUP_DATAREP, "data representation already defined"),
    CLASS(MPI_ERR_FILE_EXISTS, "file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "file in use"),
    CLASS(MPI_ERR_FILE, "invalid file"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_INFO_KEY, "invalid info key", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_INFO_NOKEY, "no such info key", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_INFO_VALUE, "invalid info value", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_INFO, "invalid info object", "pass MPI_INFO_NULL for no hints"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_KEYVAL, "invalid keyval", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_LOCKTYPE, "invalid lock type",
             "pass MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE"),
    CLASS(MPI_ERR_NAME, "no such service name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "arguments differ between ranks"),
    CLASS(MPI_ERR_NO_SPACE, "no space left"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_PORT, "invalid port name"),
    CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    CLASS(MPI_ERR_READ_ONLY, "read-only file"),
    CLASS(MPI_ERR_RMA_ATTACH, "memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    FOUND_AS(OUT_OF_BOUNDS, MPI_ERR_RMA_RANGE, "access outside the window",
             "a window's size is in bytes, and a displacement in the target's displacement units"),
    CLASS(MPI_ERR_RMA_SHARED, "memory cannot be shared"),
    FOUND_AS(MPI_ERROR, MPI_ERR_RMA_SYNC, "wrong synchronization of a window",
             "access a window between two calls of MPI_Win_fence, between MPI_Win_lock and "
             "MPI_Win_unlock, or between MPI_Win_start and MPI_Win_complete"),
    CLASS(MPI_ERR_SERVICE, "invalid service name"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_SIZE, "invalid size", NULL),
    CLASS(MPI_ERR_SPAWN, "processes cannot be spawned"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_WIN, "invalid window", NULL),
    CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavor of window"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "a value is too large for its parameter"),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_SESSION, "invalid session", NULL),
    FOUND_AS(BAD_ARGUMENT, MPI_ERR_ERRHANDLER, "invalid error handler", NULL),
    CLASS(MPI_ERR_ABI, "the binary interface does not allow it"),
};

#define TOOL_CLASS(code, meaning) \
    [(code)-MPI_T_ERR_CANNOT_INIT] = {#code, meaning, FINDING_MPI_ERROR, NULL}

static const struct error_class tool_classes[] = {
    TOOL_CLASS(MPI_T_ERR_CANNOT_INIT, "MPI_T cannot be initialized"),
    TOOL_CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "not accessible now"),
    TOOL_CLASS(MPI_T_ERR_NOT_INITIALIZED, "MPI_T is not initialized"),
    TOOL_CLASS(MPI_T_ERR_NOT_SUPPORTED, "not supported"),
    TOOL_CLASS(MPI_T_ERR_MEMORY, "out of memory"),
    TOOL_CLASS(MPI_T_ERR_INVALID, "invalid argument"),
    TOOL_CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    TOOL_CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item"),
    TOOL_CLASS(MPI_T_ERR_INVALID_SESSION, "invalid session"),
    TOOL_CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid handle"),
    TOOL_CLASS(MPI_T_ERR_INVALID_NAME, "no such name"),
    TOOL_CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no handle is left"),
    TOOL_CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no session is left"),
    TOOL_CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    TOOL_CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable cannot be set any more"),
    TOOL_CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written"),
    TOOL_CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    TOOL_CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
};

struct added_error {
    int code, class;
    int codes;                /* that a class has, besides itself */
    struct added_error *next; /* among the removed ones, whose codes are used again */
    char text[MPI_MAX_ERROR_STRING];
    UT_hash_handle hh;
};

const struct error_class *standard_error_class(int code)
{
    static const struct error_class last = {"MPI_ERR_LASTCODE", "the last predefined error code",
                                            FINDING_MPI_ERROR, NULL};
    if (code == MPI_ERR_LASTCODE)
        return &last;
    if (code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC)
        return &tool_classes[code - MPI_T_ERR_CANNOT_INIT];
    return code >= 0 && code < (int)COUNT_OF(classes) ? &classes[code] : NULL;
}

static struct added_error *find_added(struct mpi_pe *pe, int code)
{
    struct added_error *added;
    pthread_mutex_lock(&pe->lock);
    HASH_FIND_INT(pe->added_errors, &code, added);
    pthread_mutex_unlock(&pe->lock);
    return added;
}

void added_errors_close(struct mpi_pe *pe)
{
    struct added_error *added, *next;
    HASH_ITER(hh, pe->added_errors, added, next) {
        HASH_DEL(pe->added_errors, added);
        free(added);
    }
    LL_FOREACH_SAFE(pe->removed_errors, added, next)
        free(added);
    for (size_t code = 0; pe->latest_errors && code < COUNT_OF(classes); code++)
        free(pe->latest_errors[code]);
    free(pe->latest_errors);
}

void remember_error(struct mpi_pe *pe, int code, struct call call, const char *text)
{
    if (code <= MPI_SUCCESS || code >= (int)COUNT_OF(classes))
        return;
    pthread_mutex_lock(&pe->lock);
    if (!pe->latest_errors)
        pe->latest_errors = allocate(COUNT_OF(classes), sizeof *pe->latest_errors);
    free(pe->latest_errors[code]);
    pe->latest_errors[code] = format_text("%s: %s", call.routine, text);
    pthread_mutex_unlock(&pe->lock);
}

static void add_latest_error(struct mpi_pe *pe, int code, char text[MPI_MAX_ERROR_STRING])
{
    size_t used = strlen(text);
    pthread_mutex_lock(&pe->lock);
    if (pe->latest_errors && code < (int)COUNT_OF(classes) && pe->latest_errors[code])
        snprintf(text + used, MPI_MAX_ERROR_STRING - used, "; last in %s", pe->latest_errors[code]);
    pthread_mutex_unlock(&pe->lock);
}

bool describe_error_code(struct mpi_pe *pe, int code, char text[MPI_MAX_ERROR_STRING])
{
    const struct error_class *class = standard_error_class(code);
    const struct added_error *added = class ? NULL : find_added(pe, code);
    if (class)
        snprintf(text, MPI_MAX_ERROR_STRING, "%s: %s", class->name, class->meaning);
    else
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", added ? added->text : "");
    return class || added;
}

static int class_of(struct entry *entry, int code)
{
    if (standard_error_class(code))
        return code;
    const struct added_error *added = find_added(entry->pe, code);
    return added ? added->class
                 : reject(entry, MPI_ERR_ARG, "%d is not an error code",
                          to_program(CONSTANT_ERROR, code));
}

ROUTINE(MPI_Error_class, int errorcode, int *errorclass)
{
    struct entry *entry = ENTER_ANY_TIME();
    return give_int(entry, errorclass, class_of(entry, errorcode));
}

ROUTINE(MPI_Error_string, int errorcode, char *string, int *resultlen)
{
    struct entry *entry = ENTER_ANY_TIME();
    char text[MPI_MAX_ERROR_STRING];
    if (!describe_error_code(entry->pe, errorcode, text))
        return reject(entry, MPI_ERR_ARG, "%d is not an error code",
                      to_program(CONSTANT_ERROR, errorcode));
    add_latest_error(entry->pe, errorcode, text);
    return give_text(entry, string, resultlen, sizeof text, text);
}

/* Under the PE's lock. */
static void count_in_class(struct mpi_pe *pe, const struct added_error *added, int change)
{
    struct added_error *class;
    HASH_FIND_INT(pe->added_errors, &added->class, class);
    if (class && class != added)
        class->codes += change;
}

/* With no class given, the new code is a class of its own. */
static int add_error(struct entry *entry, const int *class, int *result)
{
    struct mpi_pe *pe = entry->pe;
    if (!require_pointer(entry, result, "result"))
        return entry->error;
    pthread_mutex_lock(&pe->lock);
    struct added_error *added = pe->removed_errors;
    if (added) {
        pe->removed_errors = added->next;
    } else {
        added = allocate(1, sizeof *added);
        added->code = take_error_code();
    }
    added->class = class ? *class : added->code;
    HASH_ADD_INT(pe->added_errors, code, added);
    count_in_class(pe, added, 1);
    pthread_mutex_unlock(&pe->lock);
    return give_int(entry, result, added->code);
}

/* NULL on an error. */
static struct added_error *added_error_of(struct entry *entry, int code)
{
    struct added_error *added = find_added(entry->pe, code);
    if (!added)
        reject(entry, MPI_ERR_ARG, "%d is not a code that the program added",
               to_program(CONSTANT_ERROR, code));
    return added;
}

static int remove_error(struct entry *entry, int code, bool is_class)
{
    struct mpi_pe *pe = entry->pe;
    struct added_error *added = added_error_of(entry, code);
    if (!added)
        return entry->error;
    if ((added->class == code) != is_class)
        return reject(entry, MPI_ERR_ARG, "%d is an error %s", to_program(CONSTANT_ERROR, code),
                      is_class ? "code, not a class" : "class, not a code");
    if (added->codes || *added->text)
        return reject(entry, MPI_ERR_ARG, "%d still has %s, which must be removed first",
                      to_program(CONSTANT_ERROR, code), added->codes ? "codes" : "a string");
    pthread_mutex_lock(&pe->lock);
    count_in_class(pe, added, -1);
    HASH_DEL(pe->added_errors, added);
    LL_PREPEND(pe->removed_errors, added);
    pthread_mutex_unlock(&pe->lock);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Add_error_class, int *errorclass)
{
    return add_error(ENTER_ANY_TIME(), NULL, errorclass);
}

ROUTINE(MPI_Add_error_code, int errorclass, int *errorcode)
{
    struct entry *entry = ENTER_ANY_TIME();
    if (class_of(entry, errorclass) != errorclass)
        reject(entry, MPI_ERR_ARG, "%d is an error code, not a class",
               to_program(CONSTANT_ERROR, errorclass));
    return add_error(entry, &errorclass, errorcode);
}

ROUTINE(MPI_Add_error_string, int errorcode, const char *string)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct added_error *added = added_error_of(entry, errorcode);
    if (!added || !require_pointer(entry, string, "string"))
        return entry->error;
    if (strlen(string) >= MPI_MAX_ERROR_STRING)
        return reject(entry, MPI_ERR_ARG, "the string does not fit MPI_MAX_ERROR_STRING");
    snprintf(added->text, sizeof added->text, "%s", string);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Remove_error_class, int errorclass)
{
    return remove_error(ENTER_ANY_TIME(), errorclass, true);
}

ROUTINE(MPI_Remove_error_code, int errorcode)
{
    return remove_error(ENTER_ANY_TIME(), errorcode, false);
}

ROUTINE(MPI_Remove_error_string, int errorcode)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct added_error *added = added_error_of(entry, errorcode);
    if (added)
        *added->text = '\0';
    return entry->error;
}
