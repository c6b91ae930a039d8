/* Linked into the program, to start a job where libc would have called main.
 *
 * Only an executable's entry code refers to __libc_start_main, so the linker leaves this file out
 * of shared libraries, and one set of flags serves for both. */
#include "process/start.h"

typedef void hook(void);

int __libc_start_main(main_function *main, int argc, char **argv, hook *init, hook *fini,
                      hook *loader_fini, void *stack_end);
EXPORT const char *__asan_default_options(void) __attribute__((weak));

extern char cout_buffer[] __asm__("_ZN14__gnu_internal8buf_coutE") __attribute__((weak));

static main_function *program_main;

const char *__asan_default_options(void)
{
    return ASAN_DEFAULT_OPTIONS;
}

static void hold(void)
{
    shmemu_start_queries();
    shmemu_process_hold();
    shmemu_process_note_cout(cout_buffer);
}

/* The loader calls these before the constructors of any library. */
__attribute__((section(".preinit_array"), used)) static hook *const before_constructors = hold;

static int run_job(int argc, char **argv, char **environment)
{
    (void)environment;
    return shmemu_process_main(program_main, argc, argv);
}

int __libc_start_main(main_function *main, int argc, char **argv, hook *init, hook *fini,
                      hook *loader_fini, void *stack_end)
{
    __typeof__(&__libc_start_main) start =
        (__typeof__(&__libc_start_main))dlsym(RTLD_NEXT, "__libc_start_main");
    program_main = main;
    return start(run_job, argc, argv, init, fini, loader_fini, stack_end);
}
