/* Makes a whole program, for another MPI's compiler, of the file of tests/mpi that SOURCE names.
 * CHOSEN lists those of its cases that are one body on some ranks. With no argument the program
 * describes them, and with a name it runs that one. */
#include "tests/bindings/mpich/programs/later_names.h"
#include "tests/support/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ranks_case {
    const char *name;
    int npes;
    const char *kind, *part; /* of the finding that it must end with, if any */
    void (*body)(void);
};

#undef PORTABLE_TEST
#undef RANKS_TEST
#undef FINDING_TEST
#define FINDING_TEST(name, npes, kind, part)                                             \
    static void name##_body(void);                                                       \
    static const struct ranks_case name##_case = {#name, npes, kind, part, name##_body}; \
    TEST(name)                                                                           \
    {                                                                                    \
    }                                                                                    \
    static void name##_body(void)
#define PORTABLE_TEST(name, npes) FINDING_TEST(name, npes, "portable", "")
#define RANKS_TEST(name, npes) FINDING_TEST(name, npes, "clean", "")

/* The compiler drops its main, with all that needs the harness. */
#ifdef SOURCE
#define main static harness_main
#include SOURCE
#undef main
#else
#define CHOSEN
#endif

_Thread_local int rank, size;

void expectation_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: rank %d expected %s\n", file, line, rank, condition);
    exit(1);
}

const char *scratch_folder(void)
{
    return ".";
}

int main(int argc, char **argv)
{
    static const struct ranks_case *const cases[] = {CHOSEN NULL};
    for (const struct ranks_case *const *each = cases; *each; each++) {
        if (argc == 1)
            printf("%s %d %s %s\n", (*each)->name, (*each)->npes, (*each)->kind, (*each)->part);
        if (argc == 1 || strcmp(argv[1], (*each)->name) != 0)
            continue;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
        MPI_Comm_rank(WORLD, &rank);
        MPI_Comm_size(WORLD, &size);
        (*each)->body();
        return MPI_Finalize();
    }
    return argc > 1;
}
