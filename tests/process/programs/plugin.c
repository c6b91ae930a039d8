/* A library that knows nothing of shmemu. It is built several times, each with a NUMBER. */
#include <dlfcn.h>
#include <stdlib.h>

#ifndef NUMBER
#define NUMBER 1
#endif

int plugin_count(void);
int plugin_number(void);
int plugin_own_number(void);
int plugin_leak(void);
int plugin_points_home(void);
int plugin_asks_other(void);
void *plugin_open(const char *name);
int other_function(void);

static int count, *lives;
static _Thread_local int count_of_thread;
static _Thread_local int *volatile pointer = &count;

int plugin_count(void)
{
    return ++count == ++count_of_thread ? count : -1;
}

int plugin_number(void)
{
    return NUMBER;
}

int plugin_own_number(void)
{
    return plugin_number();
}

int plugin_leak(void)
{
    static void *volatile block;
    block = malloc(100);
    int has_block = block != NULL;
    block = NULL;
    return has_block;
}

int plugin_points_home(void)
{
    return pointer == &count;
}

void *plugin_open(const char *name)
{
    void *volatile handle = dlopen(name, RTLD_LAZY); /* not a tail call */
    return handle;
}

#if NUMBER == 2
int other_function(void)
{
    return plugin_count() + rand();
}
#else
int plugin_asks_other(void)
{
    return other_function();
}
#endif

__attribute__((constructor)) static void construct(void)
{
    lives = dlsym(RTLD_DEFAULT, "lives");
    *lives += 10;
}

__attribute__((destructor)) static void destruct(void)
{
    *lives += 1;
}
