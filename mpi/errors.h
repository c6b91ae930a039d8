/* Error classes, and the handlers that take errors. */
#pragma once

#include "core/findings/finding.h"
#include "mpi/entry.h"

struct comm;

struct error_class {
    const char *name, *meaning;
    enum finding_kind finding;
    const char *help; /* may be NULL */
};

/* NULL for a code that the standard does not define. */
const struct error_class *standard_error_class(int code);

/* For MPI_Error_string to add. A code is its class, so the latest explanation stands for all. */
void remember_error(struct mpi_pe *pe, int code, struct call call, const char *text);

/* False for a code that nobody has defined. */
bool describe_error_code(struct mpi_pe *pe, int code, char text[MPI_MAX_ERROR_STRING]);

extern struct errhandler errors_are_fatal;
/* MPI_ERRORS_RETURN where a file has it by default, and the program may not know. */
extern struct errhandler file_errors_return;

/* Its function takes the handle as a number. */
void errhandler_set_fortran(struct mpi_pe *pe, MPI_Errhandler handle);

bool comm_errors_are_fatal(const struct comm *comm);

/* Whose handler takes an error that belongs to no object: MPI_COMM_SELF if the program has given it
 * one, and otherwise MPI_COMM_WORLD. */
struct comm *comm_for_other_errors(const struct mpi_pe *pe);

/* Also for a session, and for the communicator inside a window or a file. */
int comm_take_handler(struct entry *entry, struct comm *comm, MPI_Errhandler handle);
