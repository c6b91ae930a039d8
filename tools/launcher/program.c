/* Finds the program, and refuses one that was built with another library: it would run as a single
 * PE of that library and look like a success. Anything else may be a wrapper, such as valgrind or a
 * script, that starts the real program in its turn. */
#include "tools/launcher/launcher.h"
#include "tools/launcher/linkage.h"
#include "tools/tool.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static _Noreturn void explain_missing(const char *name)
{
    struct stat status;
    if (stat(name, &status)) {
        if (errno != ENOENT)
            refuse("cannot run %s: %s", name, strerror(errno));
        refuse("cannot run %s: program not found (no such file%s)", name,
               strchr(name, '/') ? "" : " here or on the PATH");
    }
    if (S_ISDIR(status.st_mode))
        refuse("cannot run %s: it is a directory", name);
    const char *extension = strrchr(name, '.');
    if (extension && is_one_of(extension, ".c .cc .cpp .cxx .C .o"))
        refuse("cannot run %s: it is not an executable\n"
               "  help: build a program from it with oshcc or oshc++, and run that",
               name);
    refuse("cannot run %s: it is not executable (permission denied)", name);
}

static _Noreturn void refuse_other_library(const char *name, bool uses_shmemu, const char *other)
{
    if (uses_shmemu)
        refuse(
            "%s is linked with both shmemu and another OpenSHMEM or MPI (%s)\n"
            "  help: rebuild it, and each library of its that uses MPI, with %s first on the PATH",
            name, other, installed_path("lib/shmemu/bin"));
    refuse("%s was built against another OpenSHMEM or MPI (%s), not shmemu\n"
           "  help: rebuild it with %s",
           name, other, installed_path("bin/oshcc"));
}

/* How the other library comes in, or NULL. The loader lists a library before those that it needs.
 */
static const char *other_library_below(const char *program)
{
    struct words libraries = list_libraries(program);
    for (size_t i = 0; i < libraries.count; i++) {
        const char *path = libraries.items[i];
        const char *other = has_prefix(basename(path), "libshmemu.")
                                ? NULL
                                : read_linkage(path, false).other_library;
        if (other)
            return format_text("through %s: %s", path, other);
    }
    return NULL;
}

/* Behind a wrapper the real program is among the arguments. The first that uses any library of
 * our kind decides. */
static void refuse_unfit_program(const char *file, char *const *command)
{
    for (char *const *word = command; *word; word++) {
        const char *path = word == command ? file : strchr(*word, '/') ? find_command(*word) : NULL;
        struct linkage linkage = path ? read_linkage(path, true) : (struct linkage){0};
        if (linkage.is_cut_short && word == command)
            refuse("cannot run %s: the file is incomplete; build or copy it again", *word);
        const char *other = linkage.other_library;
        /* Asking the loader takes as long as a small job, so the usual program is spared it. */
        if (!other && linkage.needs_more_libraries)
            other = other_library_below(path);
        if (other)
            refuse_other_library(*word, linkage.uses_shmemu, other);
        if (linkage.uses_shmemu)
            return;
    }
}

const char *find_program(char *const *command, const char *search_path)
{
    const char *file = search_path ? find_command_in(search_path, command[0]) : NULL;
    if (!file)
        file = find_command(command[0]);
    /* Open MPI's launcher looks in the working directory too, and scripts rely on it. */
    if (!file && !strchr(command[0], '/'))
        file = find_command(format_text("./%s", command[0]));
    if (!file)
        explain_missing(command[0]);
    refuse_unfit_program(file, command);
    return file;
}
