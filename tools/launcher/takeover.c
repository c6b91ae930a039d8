/* Has the loader put shmemu in front of a program that was built without the wrappers. */
#include "core/system/preload.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The loader splits its list at these, and has no quoting. Such a folder goes by a descriptor,
 * out of the way of those that programs expect, and under our own ID so that gdb can follow. */
static const char *preloadable(const char *path)
{
    enum { FIRST_DESCRIPTOR = 200 };
    if (!strpbrk(path, " :$"))
        return path;
    const char *root = installed_path("");
    size_t length = has_prefix(path, root) ? strlen(root) : (size_t)(basename(path) - path);
    static const char *folder;
    static int descriptor;
    if (!folder || strlen(folder) != length || !has_prefix(path, folder)) {
        folder = format_text("%.*s", (int)length, path);
        int opened = open(folder, O_PATH);
        if (opened < 0)
            refuse("cannot open %s: %s", folder, strerror(errno));
        descriptor = fcntl(opened, F_DUPFD, FIRST_DESCRIPTOR);
        if (descriptor < 0)
            descriptor = opened;
        else
            close(opened);
    }
    return format_text("/proc/%d/fd/%d/%s", (int)getpid(), descriptor, path + length);
}

char *preload_list(const char *first, const struct words *libraries)
{
    char *list = format_text("%s", first ? first : "");
    for (size_t i = 0; i < libraries->count; i++)
        list = format_text("%s%s%s", list, *list ? ":" : "", preloadable(libraries->items[i]));
    return list;
}

const char *stand_in_for(const char *library)
{
    const char *path = installed_path(format_text("lib/" STAND_IN_FOLDER "/%s", library));
    return strchr(library, '/') || access(path, F_OK) ? NULL : path;
}

struct words list_stand_ins(void)
{
    struct words paths = {0};
    char *folder = installed_path("lib/" STAND_IN_FOLDER);
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++)
        if (!fnmatch(STAND_IN_PATTERN, entries[i]->d_name, 0))
            words_add(&paths, format_text("%s/%s", folder, entries[i]->d_name));
    return paths;
}

/* conda-forge's libmpicxx loads UCX without using it. On each PE, UCX would then patch the code of
 * the one allocator, and take the signals of a crash. */
void keep_ucx_idle(void)
{
    set_variable("UCX_MEM_EVENTS", "no");
    set_variable("UCX_HANDLE_ERRORS", "none");
}

char *takeover_preload(const struct program *program)
{
    struct words libraries = {0};
    words_add(&libraries, installed_path("lib/shmemu/" TAKEOVER_LIBRARY));
    words_add_all(&libraries, program->preloads.items);
    /* After the stand-ins, which have the same names, and before libc. */
    words_add(&libraries, installed_path("lib/libshmemu.so.0"));
    return preload_list(getenv("LD_PRELOAD"), &libraries);
}

/* gdb would pass the file as argv[0], which Python must not get in place of its own. */
void take_over_in_gdb(const struct program *program, struct words *flags)
{
    set_variable("SHMEMU_GDB_PRELOAD", takeover_preload(program));
    set_variable("SHMEMU_GDB_NAME", program->command[0]);
    words_add_all(flags, (char *[]){"-iex",
                                    "set exec-wrapper bash -c 'LD_PRELOAD=$SHMEMU_GDB_PRELOAD "
                                    "exec -a \"$SHMEMU_GDB_NAME\" \"$@\"' bash",
                                    NULL});
}
