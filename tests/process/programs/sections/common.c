#include "names.h"

#include <stddef.h>

#ifdef PLUGIN

int plugins_value(void)
{
    return executables_function() + executables_variable + own_value();
}

#else

#pragma weak only_in_first

int common_value(void)
{
    return executables_function() + executables_variable;
}

int *common_thread_local(void)
{
    return &executables_thread_local;
}

int common_finds_first(void)
{
    return only_in_first != NULL;
}

#endif
