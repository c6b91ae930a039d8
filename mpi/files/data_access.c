/* The routines that read and write. Each names its form, and access.h does the rest. */
#include "mpi/files/access.h"

enum {
    OWN = 0,
    AT = ACCESS_AT_OFFSET,
    SHARED = ACCESS_AT_SHARED_POINTER,
    ALL = ACCESS_COLLECTIVE,
};

#define BUFFER_OF_READ void *buf
#define BUFFER_OF_WRITE const void *buf
#define FORM_OF_READ ACCESS_READS
#define FORM_OF_WRITE ACCESS_WRITES

#define PLACE_OF_POINTER MPI_File fh
#define PLACE_OF_OFFSET MPI_File fh, MPI_Offset offset
#define VALUES_OF_POINTER fh, 0
#define VALUES_OF_OFFSET fh, offset

#define BLOCKING(name, direction, place, form)                                                   \
    ROUTINE(name, PLACE_OF_##place, BUFFER_OF_##direction, MPI_Count count, MPI_Datatype type,   \
            MPI_Status *status)                                                                  \
    {                                                                                            \
        struct access_arguments arguments = {VALUES_OF_##place, buf, count, type, status, NULL}; \
        return access_file(ENTER(), FORM_OF_##direction | (form), arguments);                    \
    }

#define NONBLOCKING(name, direction, place, form)                                                  \
    ROUTINE(name, PLACE_OF_##place, BUFFER_OF_##direction, MPI_Count count, MPI_Datatype type,     \
            MPI_Request *request)                                                                  \
    {                                                                                              \
        struct access_arguments arguments = {VALUES_OF_##place, buf, count, type, NULL, request};  \
        return access_file(ENTER(), FORM_OF_##direction | ACCESS_NONBLOCKING | (form), arguments); \
    }

#define SPLIT(begin, end, direction, place, form)                                                  \
    ROUTINE(begin, PLACE_OF_##place, BUFFER_OF_##direction, MPI_Count count, MPI_Datatype type)    \
    {                                                                                              \
        struct access_arguments arguments = {VALUES_OF_##place, buf, count, type, NULL, NULL};     \
        return access_file(ENTER(), FORM_OF_##direction | ACCESS_SPLIT | (form), arguments);       \
    }                                                                                              \
    ROUTINE(end, MPI_File fh, BUFFER_OF_##direction, MPI_Status *status)                           \
    {                                                                                              \
        (void)buf;                                                                                 \
        return end_split_access(ENTER(), FORM_OF_##direction | ACCESS_SPLIT | (form), fh, status); \
    }

BLOCKING(MPI_File_read, READ, POINTER, OWN)
BLOCKING(MPI_File_write, WRITE, POINTER, OWN)
BLOCKING(MPI_File_read_at, READ, OFFSET, AT)
BLOCKING(MPI_File_write_at, WRITE, OFFSET, AT)
BLOCKING(MPI_File_read_shared, READ, POINTER, SHARED)
BLOCKING(MPI_File_write_shared, WRITE, POINTER, SHARED)
BLOCKING(MPI_File_read_all, READ, POINTER, ALL)
BLOCKING(MPI_File_write_all, WRITE, POINTER, ALL)
BLOCKING(MPI_File_read_at_all, READ, OFFSET, AT | ALL)
BLOCKING(MPI_File_write_at_all, WRITE, OFFSET, AT | ALL)
BLOCKING(MPI_File_read_ordered, READ, POINTER, SHARED | ALL)
BLOCKING(MPI_File_write_ordered, WRITE, POINTER, SHARED | ALL)

NONBLOCKING(MPI_File_iread, READ, POINTER, OWN)
NONBLOCKING(MPI_File_iwrite, WRITE, POINTER, OWN)
NONBLOCKING(MPI_File_iread_at, READ, OFFSET, AT)
NONBLOCKING(MPI_File_iwrite_at, WRITE, OFFSET, AT)
NONBLOCKING(MPI_File_iread_shared, READ, POINTER, SHARED)
NONBLOCKING(MPI_File_iwrite_shared, WRITE, POINTER, SHARED)
NONBLOCKING(MPI_File_iread_all, READ, POINTER, ALL)
NONBLOCKING(MPI_File_iwrite_all, WRITE, POINTER, ALL)
NONBLOCKING(MPI_File_iread_at_all, READ, OFFSET, AT | ALL)
NONBLOCKING(MPI_File_iwrite_at_all, WRITE, OFFSET, AT | ALL)

SPLIT(MPI_File_read_all_begin, MPI_File_read_all_end, READ, POINTER, ALL)
SPLIT(MPI_File_write_all_begin, MPI_File_write_all_end, WRITE, POINTER, ALL)
SPLIT(MPI_File_read_at_all_begin, MPI_File_read_at_all_end, READ, OFFSET, AT | ALL)
SPLIT(MPI_File_write_at_all_begin, MPI_File_write_at_all_end, WRITE, OFFSET, AT | ALL)
SPLIT(MPI_File_read_ordered_begin, MPI_File_read_ordered_end, READ, POINTER, SHARED | ALL)
SPLIT(MPI_File_write_ordered_begin, MPI_File_write_ordered_end, WRITE, POINTER, SHARED | ALL)
