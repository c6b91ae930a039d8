#include "names.h"

#include <stdio.h>

#ifndef VALUE
#define VALUE 1
#endif

int own_constructions;
_Thread_local int own_thread_local = VALUE;

__attribute__((constructor)) static void construct(void)
{
    own_constructions++;
    printf("library %d\n", VALUE);
}

int own_value(void)
{
    return VALUE;
}

int *own_address(void)
{
    return &own_thread_local;
}
