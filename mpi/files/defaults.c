#include "mpi/files/defaults.h"

#include "mpi/errors.h"

#include <stdlib.h>

static void dispose_defaults(void *object)
{
    struct file_defaults *defaults = object;
    for (size_t index = 0; index < defaults->representation_count; index++)
        free(defaults->representations[index]);
    free(defaults->representations);
    free(defaults->why_open_failed);
}

struct file_defaults *file_defaults_of(struct mpi_pe *pe)
{
    pthread_mutex_lock(&pe->lock);
    if (!pe->files) {
        pe->files = object_new(OBJECT_FILE, sizeof *pe->files, dispose_defaults);
        pe->files->object.handed_out = 0;
        pe->files->comm = comm_new(NULL);
        pe->files->comm->errhandler = &file_errors_return;
        pe->files->comm->file = MPI_FILE_NULL;
    }
    pthread_mutex_unlock(&pe->lock);
    return pe->files;
}

struct file_defaults *enter_without_file(struct entry *entry)
{
    struct file_defaults *defaults = file_defaults_of(entry->pe);
    entry->comm = defaults->comm;
    return defaults;
}
