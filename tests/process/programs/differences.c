/* What a PE cannot simply do as a process does. The first argument names it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/time.h>

/* In turn. The name may have the PE's number in place of a %. */
static void open_library(char *name)
{
    if (strchr(name, '%'))
        *strchr(name, '%') = (char)('0' + shmem_my_pe());
    for (int pe = 0; pe < shmem_n_pes(); pe++, shmem_barrier_all()) {
        void *library = pe == shmem_my_pe() ? dlopen(name, RTLD_NOW) : NULL; /* open */
        if (library)
            printf("%d\n", ((int (*)(void))dlsym(library, "number"))());
    }
}

static void *idle(void *argument)
{
    return argument;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int file = open("lock", O_RDWR | O_CREAT, 0600);
    shmem_init();
    if (!strcmp(argv[1], "open"))
        open_library(argv[2]);
    if (!strcmp(argv[1], "timer"))
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = 99}, NULL); /* timer */
    if (!strcmp(argv[1], "timer") && argc > 2 && !pthread_create(&thread, NULL, idle, NULL))
        pthread_join(thread, NULL);
    shmem_finalize();
    return !strcmp(argv[1], "lock") &&
           (flock(file, LOCK_EX) != 0 ||
            mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0) == MAP_FAILED);
}
