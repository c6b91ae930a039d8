/* Python passes on each line only if its output is a terminal, which it asks while it starts. It is
 * told so then, and the truth ever after. */
#include "process/io/python.h"

#include "process/image/copies.h"
#include "process/image/relocations.h"
#include "process/io/output.h"
#include "process/libc/replacement.h"
#include "process/state.h"

static void *own_definition(const struct elf_object *object, const char *name)
{
    void *found = object ? object_define(object, name, NULL) : NULL;
    return found ? copy_of(found, this_pe->number) : NULL;
}

static int own_isatty(int descriptor)
{
    if (descriptor != STDOUT_FILENO || !output_is_at(descriptor))
        return isatty(descriptor);
    const struct elf_object *caller = object_at(original_of(__builtin_return_address(0)));
    int (*has_started)(void) = (int (*)(void))own_definition(caller, "Py_IsInitialized");
    if (!has_started || has_started())
        return isatty(descriptor);
    const int *is_unbuffered = own_definition(caller, "Py_UnbufferedStdioFlag");
    own_state()->has_unbuffered_python = !is_unbuffered || *is_unbuffered;
    return true;
}

bool python_is_unbuffered(void)
{
    return own_state()->has_unbuffered_python;
}

const struct replacement python_replacements[] = {
    REPLACE(isatty, own_isatty),
    {0},
};
