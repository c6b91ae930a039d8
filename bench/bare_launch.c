/* The limit of launch.c: a plain C program that starts so many threads, and prints a line. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024 };

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_THREADS];
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    for (long index = 0; index < count; index++)
        if (pthread_create(&threads[index], NULL, do_nothing, NULL) != 0)
            return 1;
    for (long index = 0; index < count; index++)
        pthread_join(threads[index], NULL);
    printf("%ld threads\n", count);
    return 0;
}
