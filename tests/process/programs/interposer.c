/* Wraps functions of libc's, as a profiler does, and says at exit how many writes it saw. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define NEXT(name)                 \
    static __typeof__(&name) next; \
    next = next ? next : (__typeof__(&name))dlsym(RTLD_NEXT, #name)

static int writes;

ssize_t write(int fd, const void *buf, size_t n)
{
    NEXT(write);
    writes++;
    return next(fd, buf, n);
}

pid_t getpid(void)
{
    NEXT(getpid);
    return next();
}

FILE *fopen(const char *filename, const char *modes)
{
    NEXT(fopen);
    return next(filename, modes);
}

size_t fwrite(const void *ptr, size_t size, size_t n, FILE *s)
{
    NEXT(fwrite);
    return next(ptr, size, n, s);
}

__attribute__((destructor)) static void report(void)
{
    printf("(%d)", writes);
}
