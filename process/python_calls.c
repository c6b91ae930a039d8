#include "process/python_calls.h"

#include "core/interpreter/calls.h"
#include "core/interpreter/cpython.h"
#include "process/image/relocations.h"

#include <fnmatch.h>
#include <string.h>

static bool is_extension_module(const struct elf_object *object)
{
    const char *name = basename(object->loaded.dlpi_name);
    return strstr(name, ".cpython-") || strstr(name, ".abi3.");
}

/* A library such as HDF5 calls MPI for the script too. But a put in a plain library costs less than
 * the stubs would, so it stays direct. Names in capitals are constants and callbacks. */
static bool is_routine_for(const struct elf_object *asker, const char *name)
{
    return fnmatch("MPI_[A-Z][a-z]*", name, 0) == 0 ||
           (fnmatch("shmem_*", name, 0) == 0 && (!asker || is_extension_module(asker)));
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
