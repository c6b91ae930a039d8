/* The libraries that a program would load, as the dynamic loader lists them without running it. */
#include "core/system/preload.h"
#include "tools/children.h"
#include "tools/launcher/launcher.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* Each line is as "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
struct words list_libraries(const char *program)
{
    struct words paths = {0};
    Dl_info loader;
    /* $ORIGIN is the folder of the file itself, not of a link to it. */
    char *file = realpath(program, NULL);
    if (!file || !dladdr((void *)getauxval(AT_BASE), &loader))
        return paths;
    /* With the stand-ins it needs no MPICH, and is spared the loading of one. */
    struct words stand_ins = list_stand_ins();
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
