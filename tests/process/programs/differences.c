/* What a PE cannot simply do as a process does. The first argument names it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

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

int main(int argc, char **argv)
{
    (void)argc;
    int file = open("lock", O_RDWR | O_CREAT, 0600);
    shmem_init();
    if (!strcmp(argv[1], "open"))
        open_library(argv[2]);
    shmem_finalize();
    return !strcmp(argv[1], "lock") &&
           (flock(file, LOCK_EX) != 0 ||
            mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0) == MAP_FAILED);
}
