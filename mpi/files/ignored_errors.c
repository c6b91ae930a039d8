#include "mpi/files/ignored_errors.h"

#include "core/memory.h"
#include "core/symbols/statement.h"
#include "core/symbols/symbols.h"
#include "mpi/errors.h"
#include "mpi/files/defaults.h"

#include <stdlib.h>

static bool is_call_of(const struct entry *entry, const char *routine)
{
    return is_same_routine(entry->call, (struct call){.routine = routine});
}

/* Takes over the reason. */
static void remember_open(struct mpi_pe *pe, struct call call, char *reason)
{
    struct file_defaults *defaults = file_defaults_of(pe);
    pthread_mutex_lock(&pe->lock);
    free(defaults->why_open_failed);
    defaults->why_open_failed = reason;
    defaults->failed_open = call;
    pthread_mutex_unlock(&pe->lock);
}

void note_opened_file(struct mpi_pe *pe)
{
    remember_open(pe, (struct call){0}, NULL);
}

/* NULL unless the entry was given the null handle that a failed open leaves. */
static struct finding *finding_of_failed_open(const struct entry *entry)
{
    const struct file_defaults *defaults = file_defaults_of(entry->pe);
    struct finding *finding = NULL;
    pthread_mutex_lock(&entry->pe->lock);
    if (entry->error == MPI_ERR_FILE && defaults->why_open_failed) {
        finding =
            finding_new(FINDING_MPI_ERROR, "the program ignores that MPI_File_open failed: %s",
                        defaults->why_open_failed);
        finding_site(finding, this_pe->number, defaults->failed_open);
        finding_detail(finding, "its handle is MPI_FILE_NULL, on which nothing is read or written");
    }
    pthread_mutex_unlock(&entry->pe->lock);
    return finding;
}

/* A failed open may be told by its handle, so it counts as ignored only once that is used. Closing
 * such a handle, or deleting a file that is not there, loses nothing. */
static bool is_harmless(const struct entry *entry)
{
    return is_call_of(entry, "MPI_File_call_errhandler") ||
           (is_call_of(entry, "MPI_File_close") && entry->error == MPI_ERR_FILE) ||
           (is_call_of(entry, "MPI_File_delete") && entry->error == MPI_ERR_NO_SUCH_FILE);
}

void note_returned_file_error(const struct entry *entry, const char *text)
{
    if (is_call_of(entry, "MPI_File_open")) {
        remember_open(entry->pe, entry->call, format_text("%s", text));
        return;
    }
    if (is_harmless(entry) || finding_is_repeat(FINDING_MPI_ERROR, entry->call))
        return;
    enum result_use use =
        statement_use_of_result(symbols_locate(entry->call.return_address), entry->call.routine);
    struct finding *finding = use == RESULT_IS_USED ? NULL : finding_of_failed_open(entry);
    bool is_dropped = use == RESULT_IS_DROPPED;
    if (!finding && use != RESULT_IS_USED) {
        const struct error_class *class = standard_error_class(entry->error);
        finding =
            finding_new(FINDING_MPI_ERROR, "%s%s failed: %s",
                        is_dropped ? "the program ignores that " : "", entry->call.routine, text);
        finding_site(finding, this_pe->number, entry->call);
        if (class)
            finding_detail(finding, "the error class is %s (%s)", class->name, class->meaning);
    }
    if (!finding)
        return;
    finding_help(finding, "file routines return their errors: check the result, or first call "
                          "MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)");
    if (is_dropped)
        finding_tolerate(finding);
    else
        finding_warn(finding);
}
