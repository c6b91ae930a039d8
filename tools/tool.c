#include "tools/tool.h"

#include "core/status.h"
#include "core/system/text_file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The leak checker asks this in a sanitized build. */
EXPORT int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("shmemu: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(STATUS_REFUSED);
}

FILE *open_text(char **text)
{
    static size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out)
        refuse("out of memory");
    return out;
}

bool has_prefix(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool is_one_of(const char *word, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, " ");
        if (!strncmp(word, list, length) && !word[length])
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

char *installed_path(const char *relative)
{
    char *root = realpath("/proc/self/exe", NULL);
    if (!root)
        refuse("cannot find the installation from /proc/self/exe: %s", strerror(errno));
    /* Take off "/bin/NAME". */
    for (int level = 0; level < 2 && *root; level++)
        *strrchr(root, '/') = '\0';
    return format_text("%s/%s", root, relative);
}

static bool is_executable_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

const char *find_command(const char *name)
{
    return find_command_in(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin", name);
}

const char *find_command_in(const char *search_path, const char *name)
{
    if (strchr(name, '/'))
        return is_executable_file(name) ? name : NULL;
    char *folders = format_text("%s", search_path);
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = format_text("%s/%s", *folder ? folder : ".", name);
        if (is_executable_file(path))
            return path;
    }
    return NULL;
}

void execute(const char *file, char *const *words)
{
    execv(file, words);
    int error = errno;
    /* execvp hands a shell whatever the kernel does not know, which suits only a script. */
    if (error == ENOEXEC && read_text_file(file))
        execvp(file, words);
    refuse("cannot run %s: %s", words[0],
           error == ENOEXEC ? "it is damaged, or built for another kind of machine"
                            : strerror(error));
}

void exit_after_printing(void)
{
    if (fflush(stdout))
        refuse("cannot write the output: %s", strerror(errno));
    exit(0);
}
