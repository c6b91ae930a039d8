/* One of several executables that use the same names, each with its own VALUE. It prints what is
 * not its own, and then its rank, its section and the sum of the values. */
#define _GNU_SOURCE
#include "names.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef VALUE
#define VALUE 1
#endif
#define EXPECT(condition) ((condition) ? 0 : printf("wrong with %d: %s\n", VALUE, #condition))

extern char __executable_start[], _start[];

int executables_variable = VALUE;
_Thread_local int executables_thread_local = VALUE;
static _Thread_local int *pointer = &executables_variable;
static _Thread_local char zeros[VALUE * VALUE * 4096];
static int preinitialized;

int executables_function(void)
{
    return executables_variable;
}

#if VALUE == 1
int only_in_first(void)
{
    return 1;
}
#endif

static void preinitialize(void)
{
    preinitialized++;
}
__attribute__((section(".preinit_array"), used)) static void (*const hook)(void) = preinitialize;

static void *check_thread_locals(void *unused)
{
    EXPECT(executables_thread_local == VALUE && pointer == &executables_variable);
    EXPECT(!zeros[0] && !memcmp(zeros, zeros + 1, sizeof zeros - 1));
    EXPECT(common_thread_local() == &executables_thread_local);
    EXPECT(own_thread_local == VALUE && own_address() == &own_thread_local);
    memset(zeros, 1, sizeof zeros);
    executables_thread_local = -1;
    return unused;
}

static void check_plugin(const char *name)
{
    void *plugin = dlopen(name, RTLD_NOW);
    int (*value)(void) = plugin ? (int (*)(void))dlsym(plugin, "plugins_value") : NULL;
    EXPECT(value && value() == 3 * VALUE);
}

static int check_first_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    EXPECT(object->dlpi_addr == (uintptr_t)__executable_start && !*object->dlpi_name);
    EXPECT(getauxval(AT_PHDR) == (uintptr_t)object->dlpi_phdr);
    return 1;
}

static int count_own_library(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(int *)count += strstr(object->dlpi_name, "libown.so") != NULL;
    return 0;
}

static void check_listing(void)
{
    int count = 0;
    dl_iterate_phdr(check_first_object, NULL);
    dl_iterate_phdr(count_own_library, &count);
    EXPECT(count == 1);
    EXPECT(getauxval(AT_ENTRY) == (uintptr_t)_start);
}

static void check_identity(const char *command)
{
    char own[PATH_MAX] = "", wanted[PATH_MAX];
    EXPECT(readlink("/proc/self/exe", own, sizeof own - 1) > 0);
    EXPECT(realpath(command, wanted) && !strcmp(own, wanted));
    EXPECT(realpath((const char *)getauxval(AT_EXECFN), own) && !strcmp(own, wanted));
    EXPECT(!strcmp(program_invocation_name, command));
    setenv("SET_BY_PE", "1", 1);
    char **last = environ;
    while (last[1])
        last++;
    EXPECT(!strcmp(*last, "SET_BY_PE=1"));
    EXPECT(getopt(2, (char *[]){"", "-x7", NULL}, "x:") == 'x' && !strcmp(optarg, "7"));
}

static void check_running_itself(void)
{
    int how = 0;
    pid_t child = fork();
    if (!child) {
        close(STDOUT_FILENO); /* its library prints */
        _exit(execl("/proc/self/exe", "again", "value", NULL));
    }
    EXPECT(waitpid(child, &how, 0) == child && WEXITSTATUS(how) == VALUE);
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "value"))
        return VALUE;
    int rank, sum = VALUE, *section, is_set;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &section, &is_set);
    EXPECT(preinitialized == 1 && own_constructions == 1);
    EXPECT(own_value() == VALUE && common_value() == 2 * VALUE);
    EXPECT(common_finds_first() == (VALUE == 1));
    EXPECT(!dlsym(RTLD_DEFAULT, "only_in_first") == (VALUE != 1));
    EXPECT(dlsym(RTLD_DEFAULT, "executables_variable") == &executables_variable);
    EXPECT(dlsym(dlopen("libown.so", RTLD_NOW), "own_value") == (void *)own_value);
    check_plugin("plugin.so");
    check_identity(argv[0]);
    check_running_itself();
    check_listing();
    check_thread_locals(NULL);
    for (int round = 0; round < 2; round++) { /* the second gets the first one's stack */
        pthread_t thread;
        pthread_create(&thread, NULL, check_thread_locals, NULL);
        pthread_join(thread, NULL);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    fprintf(stdout, "C %d %d %d\n", rank, *section, sum);
    return MPI_Finalize();
}
