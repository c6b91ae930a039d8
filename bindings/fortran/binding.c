#include "bindings/fortran/binding.h"

#include "core/memory.h"
#include "mpi/communicators/comm.h"
#include "mpi/communicators/topology.h"
#include "mpi/requests/request.h"
#include "mpi/requests/staging.h"

#include <stdlib.h>
#include <sys/param.h>

void *temporary_new(struct binding *binding, struct temporary model, size_t bytes)
{
    struct temporary *temporary = reallocate(NULL, 1, sizeof *temporary + bytes);
    *temporary = model;
    temporary->next = binding->temporaries;
    binding->temporaries = temporary;
    return temporary + 1;
}

static void finish_staged(struct staged *staged, int error, MPI_Request handle)
{
    if (handle && !error) {
        request_adopt_staged(handle_find(&this_pe->mpi->tables[OBJECT_REQUEST], (uintptr_t)handle),
                             staged);
        return;
    }
    staged_copy_out(staged);
    staged_free(staged);
}

void binding_finish(struct binding *binding, int error, MPI_Request request)
{
    for (struct temporary *temporary; (temporary = binding->temporaries);) {
        binding->temporaries = temporary->next;
        if (temporary->finish)
            temporary->finish(temporary);
        free(temporary);
    }
    if (binding->staged)
        finish_staged(binding->staged, error, request);
}

/* The content is the handles, and then what they were before the call. */
static void store_handles(struct temporary *array)
{
    MPI_Fint *numbers = array->fortran;
    void **handles = (void **)(array + 1);
    for (size_t index = 0; index < array->length; index++)
        store_handle(&numbers[index], handles[index], handles[array->length + index]);
}

void *handles_from_fortran(struct binding *binding, const MPI_Fint *numbers, MPI_Count length,
                           enum access access)
{
    struct temporary model = {.finish = access & IS_WRITTEN ? store_handles : NULL,
                              .fortran = (void *)numbers,
                              .length = (size_t)MAX(length, 0)};
    void **handles = temporary_new(binding, model, 2 * model.length * sizeof *handles);
    for (size_t index = 0; index < model.length; index++)
        handles[index] = handles[model.length + index] =
            access & IS_READ ? handle_numbered(numbers[index]) : NULL;
    return handles;
}

MPI_Aint *addresses_from_ints(struct binding *binding, const int *ints, int count)
{
    size_t length = (size_t)MAX(count, 0);
    MPI_Aint *addresses = temporary_new(binding, (struct temporary){0}, length * sizeof *addresses);
    for (size_t index = 0; index < length; index++)
        addresses[index] = ints[index];
    return addresses;
}

/* NULL for a bad handle, which is left for the routine to report. */
static const struct comm *find_comm(MPI_Comm handle)
{
    struct mpi_pe *pe = this_pe->mpi;
    if (!pe || handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
        return !pe ? NULL : handle == MPI_COMM_WORLD ? pe->world : pe->self;
    return handle_find(&pe->tables[OBJECT_COMM], (uintptr_t)handle);
}

bool uses_buffer(MPI_Comm comm, int root, bool is_roots)
{
    const struct comm *found = this_thread ? find_comm(comm) : NULL;
    if (!found || !found->group)
        return false;
    if (is_intercomm(found))
        return is_roots ? root == MPI_ROOT : root >= 0;
    return !is_roots || root == found->rank;
}

int length_peers(MPI_Comm comm)
{
    const struct comm *found = find_comm(comm);
    return found ? found->peers : 0;
}

int length_indegree(MPI_Comm comm)
{
    const struct comm *found = find_comm(comm);
    return found && found->topology ? found->topology->sources.count : 0;
}

int length_outdegree(MPI_Comm comm)
{
    const struct comm *found = find_comm(comm);
    return found && found->topology ? found->topology->destinations.count : 0;
}

const char *string_from_fortran(struct binding *binding, const char *text, size_t length,
                                enum blanks blanks)
{
    while (length && text[length - 1] == ' ')
        length--;
    for (; blanks == TRIM_BOTH && length && *text == ' '; length--)
        text++;
    char *string = temporary_new(binding, (struct temporary){0}, length + 1);
    memcpy(string, text, length);
    string[length] = '\0';
    return string;
}

/* No routine gives this, so it shows that the routine gave nothing. */
static const char unwritten[] = "\x01\xff";

static void store_string(struct temporary *temporary)
{
    const char *string = (const char *)(temporary + 1);
    if (strcmp(string, unwritten) == 0)
        return;
    memset(temporary->fortran, ' ', temporary->length);
    memcpy(temporary->fortran, string, strnlen(string, temporary->length));
}

char *string_for_fortran(struct binding *binding, char *text, size_t length, int room)
{
    struct temporary model = {.finish = store_string, .fortran = text, .length = length};
    size_t bytes = MAX(length, (size_t)MAX(room, 0)) + sizeof unwritten;
    return memcpy(temporary_new(binding, model, bytes), unwritten, sizeof unwritten);
}
