#include "process/image/interfaces.h"

#include "process/image/copies.h"
#include "process/image/relocations.h"
#include "process/image/stand_ins.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct elf_object *find_mpich_names(void)
{
    FOR_EACH_OBJECT(object)
        if (strcmp(object->soname, MPICH_NAMES_SONAME) == 0)
            return object;
    return NULL;
}

static bool is_used_by(const struct executable *executable, const struct elf_object *object)
{
    return object->copies && object->copies->is_used[executable->number];
}

/* Stand-ins are loaded before anything needs them, and copied only when something does. */
static bool is_in_use(const struct executable *executable, const struct elf_object *mpich)
{
    FOR_EACH_OBJECT(object)
        if (is_used_by(executable, object) && object_needs(object, mpich))
            return true;
    return false;
}

static bool is_mpi_name(const char *name)
{
    return strncasecmp(name + (*name == 'p' || *name == 'P'), "mpi_", strlen("mpi_")) == 0;
}

void *interfaces_translate(const struct executable *executable, const char *name)
{
    const struct elf_object *mpich = is_mpi_name(name) ? find_mpich_names() : NULL;
    return mpich && is_in_use(executable, mpich) ? object_define(mpich, name, NULL) : NULL;
}

void *interfaces_variable(const struct executable *executable, const char *name)
{
    if (strncasecmp(name, "mpi", strlen("mpi")) != 0)
        return NULL;
    FOR_EACH_OBJECT(object) {
        void *own = is_used_by(executable, object) && object_is_stand_in(object)
                        ? object_define(object, name, NULL)
                        : NULL;
        void *linked = own ? executable_define(executable, NULL, name, NULL) : NULL;
        if (own)
            return linked ? linked : own;
    }
    return NULL;
}

static bool has_mpi_call;

static void note_mpi_call(const struct elf_object *object, const struct relocation *relocation)
{
    (void)object;
    has_mpi_call |= relocation->symbol && relocation->symbol->st_shndx == SHN_UNDEF &&
                    is_mpi_name(relocation->name) &&
                    object_define(object_at(&objects), relocation->name, NULL);
}

static bool needs(const struct elf_object *object, const char *soname)
{
    FOR_EACH_OBJECT(library)
        if (strncmp(library->soname, soname, strlen(soname)) == 0 && object_needs(object, library))
            return true;
    return false;
}

static bool is_built_for_mpi_h(const struct elf_object *object)
{
    has_mpi_call = false;
    if (object_needs(object, object_at(&objects)) || needs(object, "libmpi_abi.so."))
        object_visit_symbols(object, note_mpi_call);
    return has_mpi_call;
}

/* The first that needs a library which stands in for MPICH's, and is not one itself. */
static const struct elf_object *find_mpich_user(const struct elf_object *mpich)
{
    FOR_EACH_OBJECT(object)
        FOR_EACH_OBJECT(library)
            if (object_needs(library, mpich) && object_needs(object, library) &&
                !object_needs(object, mpich))
                return object;
    return mpich;
}

static bool is_anothers(const struct executable *executable, const struct elf_object *object)
{
    if (executable_has(executable, object))
        return false;
    return object->copies ? !object->copies->is_used[executable->number]
                          : executable_with(object) != NULL;
}

bool interfaces_agree(const struct executable *executable, const struct elf_object *newcomer)
{
    const struct elf_object *mpich = find_mpich_names();
    bool brings_mpich = mpich && object_needs(newcomer, mpich);
    if (!brings_mpich && !(mpich && is_in_use(executable, mpich)))
        return true;
    FOR_EACH_OBJECT(object) {
        if (object->role != ROLE_PRIVATE ||
            (object != newcomer && (!brings_mpich || is_anothers(executable, object))) ||
            !is_built_for_mpi_h(object))
            continue;
        fprintf(stderr,
                "shmemu: %s was built for MPICH, and %s for shmemu or the standard ABI, so they "
                "cannot share MPI's handles\n"
                "  help: build the program and all its libraries with one MPI's wrappers\n",
                object_name(find_mpich_user(mpich)), object_name(object));
        return false;
    }
    return true;
}
