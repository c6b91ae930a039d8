#include "process/dlopen/failures.h"

#include "core/compiler.h"
#include "core/memory.h"
#include "process/libc/replacement.h"

#include <dlfcn.h>
#include <stdlib.h>

static THREAD_LOCAL char *latest;
static THREAD_LOCAL bool is_untold;

void failure_note(char *text)
{
    free(latest);
    latest = text;
    is_untold = true;
}

void failure_note_missing(const char *name)
{
    failure_note(
        format_text("%s: cannot open shared object file: No such file or directory", name));
}

void failure_forget(void)
{
    free(latest);
    latest = NULL;
    is_untold = false;
}

static char *own_dlerror(void)
{
    char *loaders = dlerror();
    if (!is_untold)
        return loaders;
    is_untold = false;
    return latest;
}

const struct replacement failure_replacements[] = {
    REPLACE(dlerror, own_dlerror),
    {0},
};
