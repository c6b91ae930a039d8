/* Holds our lists against the mpi.h that this is compiled with. Prints what differs, and a count.
 */
#include "bindings/mpich/values.h"

#include "tests/bindings/mpich/programs/later_names.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

static int agreed;

static void compare(const char *name, intptr_t theirs, long long listed)
{
    if ((int)theirs == (int)listed)
        agreed++;
    else
        printf("%s is %#x, not %#llx\n", name, (unsigned)theirs, listed);
}

#define SAME(name, listed) compare(#name, (intptr_t)(name), listed);
#define SAME_AS_OURS(name) SAME(MPI_##name, MPICH_##name)
#define SAME_FIELD(theirs, ours) \
    SAME(offsetof(MPI_Status, theirs), offsetof(struct mpich_status, ours))

int main(void)
{
    /* clang-format off */
    MPICH_COMM_HANDLES(SAME) MPICH_GROUP_HANDLES(SAME) MPICH_WIN_HANDLES(SAME)
    MPICH_SESSION_HANDLES(SAME) MPICH_MESSAGE_HANDLES(SAME) MPICH_INFO_HANDLES(SAME)
    MPICH_ERRHANDLER_HANDLES(SAME) MPICH_REQUEST_HANDLES(SAME) MPICH_OP_HANDLES(SAME)
    MPICH_DATATYPE_HANDLES(SAME) MPICH_RANK_CONSTANTS(SAME) MPICH_TAG_CONSTANTS(SAME)
    MPICH_ERROR_CONSTANTS(SAME) MPICH_KEYVAL_CONSTANTS(SAME) MPICH_THREAD_LEVEL_CONSTANTS(SAME)
    MPICH_COMPARISON_CONSTANTS(SAME) MPICH_TOPOLOGY_CONSTANTS(SAME)
    MPICH_SPLIT_TYPE_CONSTANTS(SAME) MPICH_LOCK_TYPE_CONSTANTS(SAME)
    MPICH_ASSERTION_CONSTANTS(SAME) MPICH_AMODE_CONSTANTS(SAME) MPICH_WHENCE_CONSTANTS(SAME)
    MPICH_COMBINER_CONSTANTS(SAME) MPICH_TYPECLASS_CONSTANTS(SAME) MPICH_ORDER_CONSTANTS(SAME)
    MPICH_DISTRIBUTION_CONSTANTS(SAME) MPICH_FLAVOR_CONSTANTS(SAME) MPICH_MODEL_CONSTANTS(SAME)
    SAME_AS_OURS(IN_PLACE) SAME_AS_OURS(BUFFER_AUTOMATIC) SAME_AS_OURS(STATUS_IGNORE)
    SAME_AS_OURS(DISPLACEMENT_CURRENT) SAME_AS_OURS(DISTRIBUTE_DFLT_DARG)
    SAME_AS_OURS(BSEND_OVERHEAD) SAME_AS_OURS(ERR_LASTCODE)
    SAME(MPI_STATUSES_IGNORE, MPICH_STATUS_IGNORE) SAME(sizeof(MPI_Status), sizeof(struct mpich_status))
    SAME_FIELD(MPI_SOURCE, source) SAME_FIELD(MPI_TAG, tag) SAME_FIELD(MPI_ERROR, error)
    /* These pass untranslated, or are the least room that our results need. */
    SAME(MPI_UNDEFINED, -32766) SAME(MPI_FILE_NULL, 0) SAME(MPI_BOTTOM, 0)
    SAME(MPI_ERRCODES_IGNORE, 0) SAME(MPI_MAX_ERROR_STRING, 512) SAME(MPI_MAX_OBJECT_NAME, 128)
    SAME(MPI_MAX_LIBRARY_VERSION_STRING, 8192) SAME(MPI_MAX_DATAREP_STRING, 128)
    SAME(MPI_MAX_INFO_KEY, 255) SAME(MPI_MAX_INFO_VAL, 1024) SAME(MPI_MAX_PROCESSOR_NAME, 128)
    printf("%d agree\n", agreed);
    /* clang-format on */
    return 0;
}
