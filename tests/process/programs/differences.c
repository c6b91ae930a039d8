/* What a PE cannot simply do as a process does. The first argument names it. A second
 * library is for the PEs after the first. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* In turn. The name may have the PE's number in place of a %. */
static void open_library(char *name, int mode)
{
    if (strchr(name, '%'))
        *strchr(name, '%') = (char)('0' + shmem_my_pe());
    for (int pe = 0; pe < shmem_n_pes(); pe++, shmem_barrier_all()) {
        void *library = pe == shmem_my_pe() ? dlopen(name, mode) : NULL; /* open */
        int (*number)(void) = library ? (int (*)(void))dlsym(library, "number") : NULL;
        if (library)
            printf("%d\n", number ? number() : -1);
        else if (pe == shmem_my_pe())
            puts(dlerror());
    }
}

static void lock_memory(void)
{
    unsigned char is_resident = 1;
    if (mlockall(MCL_FUTURE) == 0)
        mincore(mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, &is_resident);
    munlockall();
    printf("%d\n", is_resident & 1);
}

int main(int argc, char **argv)
{
    int file = open("lock", O_RDWR | O_CREAT, 0600);
    shmem_init();
    if (!strcmp(argv[1], "open"))
        open_library(argv[argc > 3 && shmem_my_pe() ? 3 : 2], RTLD_NOW);
    if (!strcmp(argv[1], "share"))
        open_library(argv[shmem_my_pe() ? 3 : 2], RTLD_NOW | RTLD_GLOBAL);
    if (!strcmp(argv[1], "mlockall") && shmem_my_pe() == 0)
        lock_memory();
    if (!strcmp(argv[1], "setsid"))
        printf("%d\n", setsid() == getpid() && getpgrp() == getpid());
    shmem_finalize();
    return !strcmp(argv[1], "lock") &&
           (flock(file, LOCK_EX) != 0 ||
            mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0) == MAP_FAILED || close(file) != 0 ||
            system("true") != 0);
}
