#include "process/python_calls.h"

#include "core/interpreter/calls.h"
#include "core/interpreter/cpython.h"
#include "process/image/relocations.h"
#include "process/libc/replacement.h"

#include <fnmatch.h>
#include <string.h>

static bool is_extension_module(const struct elf_object *object)
{
    const char *name = basename(object->loaded.dlpi_name);
    return strstr(name, ".cpython-") || strstr(name, ".abi3.");
}

/* So begin the queries that the bindings make around each message. Nothing keeps their calls, and a
 * finding in one has the script's frames at hand. */
static const char *const queries[] = {"MPI_Comm_rank", "MPI_Comm_size",       "MPI_Comm_test_inter",
                                      "MPI_Get_count", "MPI_Type_get_extent", "MPI_Type_size",
                                      "MPI_Wtime",     "shmem_my_pe",         "shmem_n_pes"};

/* A library such as HDF5 calls MPI for the script too. But a put in a plain library costs less than
 * the stubs would, so it stays direct. Names in capitals are constants and callbacks. */
static bool is_routine_for(const struct elf_object *asker, const char *name)
{
    bool is_routine = fnmatch("MPI_[A-Z][a-z]*", name, 0) == 0 ||
                      (fnmatch("shmem_*", name, 0) == 0 && (!asker || is_extension_module(asker)));
    return is_routine && !begins_with_any(name, queries, COUNT_OF(queries));
}

/* What the process began with is bound before any PE runs, and is not the interpreter's to call. */
void *python_stub_for(const struct elf_object *asker, const char *name, void *definition)
{
    if (!this_thread || !is_routine_for(asker, name) || !cpython_of(this_pe))
        return NULL;
    const struct elf_object *definer = object_at(definition);
    bool is_library = definer && definer != asker && object_define(definer, "PMPI_Init", NULL);
    return is_library ? interpreted_routine(name, definition) : NULL;
}
