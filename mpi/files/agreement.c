#include "mpi/files/agreement.h"

#include "core/memory.h"
#include "mpi/errors.h"

#include <stdlib.h>

/* By default the error would be returned to a program that is unlikely to look. */
static bool handles_errors(const struct file *file)
{
    return !comm_errors_are_fatal(file->comm) && file->comm->errhandler != &file_errors_return;
}

static _Noreturn void report_difference(const struct round *round)
{
    struct finding *finding = finding_new(
        FINDING_COLLECTIVE_MISMATCH, "PEs meet in one collective call with different arguments");
    for (int rank = 0; rank < round->size; rank++) {
        const struct part *part = round->parts[rank];
        char *side = format_text("%s %s", part->call.routine, agreement_in(round, rank)->terms);
        collective_add_side(finding, part, side);
        free(side);
    }
    finding_help(finding, "make these arguments the same on every member");
    finding_stop(finding);
}

bool begin_file_agreement(const struct round *round)
{
    struct file_agreement *own = agreement_in(round, round->worker);
    bool differs = false, all_handle_errors = true;
    int failure = 0;
    for (int rank = 0; rank < round->size; rank++) {
        const struct file_agreement *other = agreement_in(round, rank);
        differs |= strcmp(own->terms, other->terms) != 0;
        all_handle_errors &= handles_errors(other->file);
        failure = failure ? failure : other->failure;
    }
    if (differs && !all_handle_errors)
        report_difference(round);
    if (own->settle && !differs && !failure) {
        own->settle(own, round);
        failure = own->failure;
    }
    for (int rank = 0; rank < round->size; rank++) {
        struct file_agreement *other = agreement_in(round, rank);
        other->value = own->value;
        other->differs = differs;
        other->failure = other->failure ? other->failure : failure;
    }
    return false;
}

bool require_agreement(struct entry *entry, const struct file_agreement *agreement)
{
    if (agreement->differs)
        reject(entry, MPI_ERR_NOT_SAME, "this rank calls it %s, and another does not",
               agreement->terms);
    return !entry->error;
}

bool agree(struct entry *entry, const struct mpi_collective *kind, struct file_agreement *agreement)
{
    meet(entry, agreement->file->comm, kind, agreement);
    return require_agreement(entry, agreement);
}
