/* Links a program, and prepares it for the debugger. */
#include "tools/children.h"
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

#include <string.h>
#include <sys/stat.h>

static bool is_new_file(const char *path, const struct stat *before)
{
    struct stat now;
    return !stat(path, &now) && S_ISREG(now.st_mode) &&
           (now.st_ino != before->st_ino || now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != before->st_ctim.tv_nsec);
}

/* gdb takes a global symbol from the first copy of the program, whichever PE is stopped, and a
 * local one from that PE's own copy. Only the debugger's table changes, not the loader's, so the
 * program is sound even where objcopy is missing. */
static void localize_symbols(const char *program)
{
    char *path = format_text("%s%s", *program == '/' ? "" : "./", program);
    output_of((char *[]){"objcopy", "--wildcard", "--localize-symbol=*", path, NULL});
}

int link_program(char *const *words, const char *output)
{
    struct stat before = {0};
    stat(output, &before);
    int status = run_command(words);
    if (status < 0)
        refuse("cannot run %s: %s", words[0], strerror(-status));
    /* A dry run succeeds too, and must not touch an older file of that name. */
    if (status == 0 && is_new_file(output, &before))
        localize_symbols(output);
    return status;
}
