/* The file that the ranks of a test work on. */
#pragma once

#include "tests/support/ranks.h"

#include <limits.h>
#include <stdio.h>

enum { TEMPORARY = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE };

static inline const char *scratch_path(void)
{
    static _Thread_local char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/data é", scratch_folder());
    return path;
}

static inline MPI_File open_scratch(MPI_Comm comm, int mode)
{
    MPI_File file;
    EXPECT(MPI_File_open(comm, scratch_path(), mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    return file;
}

static inline void sync_barrier_sync(MPI_File file)
{
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);
}

/* Frees the filetype. */
static inline void set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype,
                            MPI_Datatype filetype, const char *representation)
{
    EXPECT(MPI_File_set_view(file, displacement, etype, committed(filetype), representation,
                             MPI_INFO_NULL) == MPI_SUCCESS);
    if (filetype != etype)
        MPI_Type_free(&filetype);
}

/* One of the type in every so many bytes. */
static inline MPI_Datatype spaced(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Type_create_resized(type, 0, extent, &type);
    return committed(type);
}
