/* The libraries that a program would load, as the dynamic loader lists them without running it. */
#include "core/system/preload.h"
#include "tools/children.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/linkage.h"
#include "tools/tool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* Each line is as "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static struct words ask_loader(const char *program, struct words stand_ins)
{
    struct words paths = {0};
    Dl_info loader;
    /* $ORIGIN is the folder of the file itself, not of a link to it. */
    char *file = realpath(program, NULL);
    if (!file || !dladdr((void *)getauxval(AT_BASE), &loader))
        return paths;
    char *lines = output_of((char *[]){(char *)loader.dli_fname, "--preload",
                                       preload_list(NULL, &stand_ins), "--list", file, NULL});
    for (char *line; (line = strtok_r(lines, "\t\n", &lines));) {
        char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
        if (!address || address == line || !strchr(line, '/') ||
            strstr(line, "/" STAND_IN_FOLDER "/"))
            continue;
        address[-1] = '\0';
        words_add(&paths, arrow ? arrow + strlen(" => ") : line);
    }
    return paths;
}

/* With the stand-ins it needs no MPICH, and is spared the loading of one. */
struct words list_libraries(const char *program)
{
    return ask_loader(program, list_stand_ins());
}

/* MPICH 4.3 gave this name to a draft of the standard ABI, whose constants differ, and MPICH 5.0 to
 * the real one. Only the library that the program would load tells them apart. */
void refuse_draft_abi(const char *name, const char *program, const struct words *stand_ins)
{
    static const char ambiguous[] = "libmpi_abi.so.0";
    bool is_needed = false;
    for (size_t i = 0; i < stand_ins->count; i++)
        is_needed |= !strcmp(basename(stand_ins->items[i]), ambiguous);
    if (!is_needed)
        return;
    struct words libraries = ask_loader(program, (struct words){0});
    for (size_t i = 0; i < libraries.count; i++)
        if (!strcmp(basename(libraries.items[i]), ambiguous) &&
            names_symbol(libraries.items[i], "MPI_Abi_get_version"))
            return;
    refuse("%s needs %s, which is either not installed or MPICH 4.3's draft of the standard ABI, "
           "whose constants differ\n"
           "  help: rebuild it with %s, or with MPICH's plain mpicc",
           name, ambiguous, installed_path("bin/mpicc"));
}
