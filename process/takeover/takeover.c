/* Preloaded into a program that was built without the wrappers, this does what process/start does
 * in one that was linked with it. A library has no .preinit_array, so it is linked with
 * `-z initfirst`, which has the loader run its constructor before any other. */
#include "core/system/preload.h"
#include "process/start.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef void hook(void);

EXPORT int __libc_start_main(main_function *main, int argc, char **argv, hook *init, hook *fini,
                             hook *loader_fini, void *stack_end);
EXPORT const char *__asan_default_options(void);

static main_function *program_main;

const char *__asan_default_options(void)
{
    return ASAN_DEFAULT_OPTIONS;
}

/* Under valgrind an exec goes through its launcher, with the environment that is the program's. */
static bool is_valgrind(void)
{
    const char *name = basename((const char *)getauxval(AT_EXECFN));
    return strcmp(name, "valgrind") == 0 || strcmp(name, "valgrind.bin") == 0;
}

__attribute__((constructor)) static void hold(void)
{
    shmemu_start_queries();
    if (!is_valgrind())
        shmemu_process_hold();
}

/* The programs that the PEs start are not part of the job. */
static void restore_preload(void)
{
    char *list = getenv("LD_PRELOAD");
    char *ours = list ? strstr(list, "/" TAKEOVER_LIBRARY) : NULL;
    char *end_of_users = ours ? memrchr(list, ':', (size_t)(ours - list)) : NULL;
    if (end_of_users)
        *end_of_users = '\0';
    else if (ours)
        unsetenv("LD_PRELOAD");
}

static int run_job(int argc, char **argv, char **environment)
{
    (void)environment;
    restore_preload();
    return shmemu_process_main(program_main, argc, argv);
}

/* A program that was linked before glibc 2.34 passes an `init` that runs its constructors, which
 * are for each PE to run. */
int __libc_start_main(main_function *main, int argc, char **argv, hook *init, hook *fini,
                      hook *loader_fini, void *stack_end)
{
    __typeof__(&__libc_start_main) start =
        (__typeof__(&__libc_start_main))dlsym(RTLD_NEXT, "__libc_start_main");
    if (is_valgrind())
        return start(main, argc, argv, init, fini, loader_fini, stack_end);
    program_main = main;
    return start(run_job, argc, argv, NULL, fini, loader_fini, stack_end);
}
