/* Recognizes the words of a command that would bring in a real MPI or OpenSHMEM, if installed. */
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

#include <string.h>
#include <unistd.h>

/* Meson and CMake give a library by its path. */
static bool is_path_of_other_library(const char *word)
{
    const char *name = basename(word), *suffix = strchrnul(name, '.');
    return word[0] == '/' && (!strcmp(suffix, ".so") || has_prefix(suffix, ".so.")) &&
           is_one_of(
               format_text("%.*s", (int)(suffix - name), name),
               "liboshmem libsma libmpi libmpich libmpi_cxx libmpicxx libmpichcxx "
               "libmpifort libmpichfort libmpi_mpifh libmpi_usempif08 libmpi_usempi_ignore_tkr");
}

bool names_other_library(const char *word, const char *previous)
{
    if (has_prefix(word, "-l"))
        return is_one_of(word + 2,
                         "oshmem sma psma shmem pshmem openshmem mpi "
                         "pmpi mpich pmpich mpi_cxx mpicxx mpichcxx "
                         "mpifort mpichfort mpi_mpifh mpi_usempif08 mpi_usempi_ignore_tkr");
    return is_path_of_other_library(word) && !flag_takes_value(previous);
}

static bool has_file(const char *folder, const char *name)
{
    return access(format_text("%s/%s", folder, name), F_OK) == 0;
}

/* A project's own mpi.h, as for a build with no MPI, has neither companion. */
bool names_other_headers(const char *word, const char *next)
{
    const char *folder = !has_prefix(word, "-I") ? NULL : word[2] ? word + 2 : next;
    return folder && has_file(folder, "mpi.h") &&
           (has_file(folder, "mpi-ext.h") /* Open MPI */ || has_file(folder, "mpio.h") /* MPICH */);
}
