/* Usage: launched NUMBER PLUGIN [RANK]
 * A stress job as a program, with phases for what each PE keeps to itself. A wrapper gives RANK. */
#include "tests/stress/job.h"
#include "tests/stress/programs/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *plugin_path;

void expectation_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: PE %s expected %s\n", file, line, getenv("PMI_RANK"), condition);
    exit(1);
}

static void phase_linked_library(struct stage *stage)
{
    static long expected;
    int amount = draw(stage, 1000);
    expected += (long)amount * stage->npes + stage->npes * (stage->npes - 1) / 2;
    dawdle(stage);
    EXPECT(library_add(amount + stage->me, stage->comm) == expected);
}

/* Each PE opens and closes it at its own pace, and always finds it fresh. */
static void phase_dlopen(struct stage *stage)
{
    for (int left = draw_alone(stage, 3); left >= 0; left--) {
        dawdle(stage);
        void *plugin = dlopen(plugin_path, draw_alone(stage, 2) ? RTLD_NOW : RTLD_LAZY);
        EXPECT(plugin);
        __typeof__(&library_add) add = (__typeof__(add))dlsym(plugin, "library_add");
        EXPECT(add(stage->me, MPI_COMM_SELF) == stage->me);
        if (!left)
            EXPECT(add(1, stage->comm) == stage->npes * (stage->npes + 1) / 2);
        dawdle(stage);
        EXPECT(dlclose(plugin) == 0);
    }
}

/* All PEs change the same things before any looks at them. */
static void phase_libc_and_kernel(struct stage *stage)
{
    enum { DESCRIPTOR = 200 };
    char mine[16], found[16] = "";
    snprintf(mine, sizeof mine, "%d", stage->me);
    int ends[2];
    EXPECT(pipe(ends) == 0 && dup2(ends[0], DESCRIPTOR) == DESCRIPTOR);
    EXPECT(write(ends[1], mine, sizeof mine) == sizeof mine);
    setenv("MINE", mine, true);
    srand48(stage->me);
    long drawn = lrand48();
    srand48(stage->me);
    mode_t mask = umask((mode_t)stage->me);
    MPI_Barrier(stage->comm);
    EXPECT(umask(mask) == (mode_t)stage->me && lrand48() == drawn);
    EXPECT(read(DESCRIPTOR, found, sizeof found) == sizeof found);
    EXPECT(strcmp(found, mine) == 0 && strcmp(getenv("MINE"), mine) == 0);
    EXPECT(close(DESCRIPTOR) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void phase_children(struct stage *stage)
{
    if (draw_alone(stage, stage->npes) > 1)
        return;
    pid_t child = fork();
    if (child == 0)
        _exit(stage->me);
    int how;
    EXPECT(wait(&how) == child && WIFEXITED(how) && WEXITSTATUS(how) == stage->me);
}

static void run_process_phase(struct stage *stage)
{
    static void (*const phases[])(struct stage *) = {
        phase_linked_library, phase_dlopen, phase_dlopen, phase_libc_and_kernel, phase_children};
    phases[draw(stage, COUNT_OF(phases))](stage);
}

int main(int argc, char **argv)
{
    struct plan plan = plan_for(strtoull(argv[1], NULL, 10));
    plugin_path = argv[2];
    plan.process_phase = run_process_phase;
    EXPECT(argc < 4 || strcmp(argv[3], getenv("PMI_RANK")) == 0);
    run_phases(&plan);
    printf("%s\n", getenv("PMI_RANK"));
    return 0;
}
