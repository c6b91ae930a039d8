/* CMake's FindMPI builds with the project's own compiler, and takes from our answers only -I, -D,
 * -L, -l, -Wl and -f flags, less -fPIC. That loses the debug information, and with a compiler that
 * is not position-independent by default the program cannot run.
 *
 * It does pass on whatever follows a semicolon in a word that it takes, since that is how CMake
 * writes a list. So a flag is repeated to carry the others. No one else would understand such a
 * word, so only FindMPI gets it. */
#include "tools/children.h"
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

#include <stdlib.h>
#include <string.h>

/* It sets these for MPICH's and Intel's wrappers, just while it asks. */
bool is_asked_by_find_mpi(const struct language *language)
{
    return getenv(language->find_mpi_variable) && getenv("I_MPI_DEBUG_INFO_STRIP") &&
           getenv("I_MPI_FORT_BIND");
}

/* The backslashes keep the word whole until it has passed the filter. */
const char *compile_flags_for_find_mpi(void)
{
    return "-fno-plt\\;-fPIC\\;-g";
}

#define CARRIER "-Wl,-u,shmemu_start_anchor;"

const char *link_flags_for_find_mpi(const struct language *language)
{
    const char *macros = output_of(
        (char *[]){getenv(language->find_mpi_variable), "-dM", "-E", "-x", "c", "/dev/null", NULL});
    if (!*macros || strstr(macros, "__PIE__"))
        return "";
    /* The flags serve libraries too. clang ignores -pie there, but gcc must be told to. */
    char *specs = installed_path("lib/shmemu/pie.specs");
    if (strstr(macros, "__clang__") || strpbrk(specs, "\"'\\;"))
        return CARRIER "-pie";
    if (!strchr(specs, ' '))
        return format_text(CARRIER "-specs=%s", specs);
    /* FindMPI would cut the word at a space, and joins the list with spaces. */
    for (char *space = specs; (space = strchr(space, ' '));)
        *space = ';';
    return format_text(CARRIER "-specs='%s'", specs);
}
