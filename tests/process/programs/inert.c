/* A library that is never called, with relocations of each kind. */
#include <stdio.h>
#include <stdlib.h>

#ifndef NUMBER
#define NUMBER 1
#endif

static int number = NUMBER, zeros[2000];
int *pointers[] = {&number, zeros, zeros + 1};
int (*printer)(const char *) = puts;
__thread int *own_pointer = &number;

int unused(void);

int unused(void)
{
    return fprintf(stderr, "%d %s\n", *own_pointer + rand(), getenv("HOME"));
}

#ifdef BULKY
__asm__(".pushsection .debug_bulk, \"\", %progbits\n.fill 50000000, 1, 1\n.popsection");
char untouched_too[1 << 30];
#endif
