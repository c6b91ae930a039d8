/* Jobs inside the test's process. They are apart from the rest of the harness, so that a test that
 * only runs commands does not link the library. */
#include "core/heap/partition.h"
#include "core/job/ending.h"
#include "shmemu.h"
#include "tests/support/capture.h"
#include "tests/support/harness.h"
#include "tests/support/sanitizers.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void AnnotateBenignRaceSized(const char *file, int line, const void *start, size_t size,
                             const char *reason) __attribute__((weak));

/* Where the variable RACES_ON_PURPOSE is set, ThreadSanitizer is to pass over the symmetric heaps.
 * It still watches everything else, the runtime's own memory too. */
static void races_excuse_heaps(void)
{
    if (!AnnotateBenignRaceSized || !getenv("RACES_ON_PURPOSE"))
        return;
    const char *start = job.pes[0].heap, *end = job.pes[job.npes - 1].heap + partitions.size;
    AnnotateBenignRaceSized(__FILE__, __LINE__, start, (size_t)(end - start), "symmetric heaps");
}

/* Returns a copy of what the descriptor was before. */
static int redirect(int descriptor, int to)
{
    int saved = dup(descriptor);
    fflush(NULL);
    dup2(to, descriptor);
    return saved;
}

static void restore(int descriptor, int saved)
{
    close(redirect(descriptor, saved));
    close(saved);
}

struct body {
    int (*run)(void *);
    void *argument;
};

static int run_body(void *argument)
{
    const struct body *body = argument;
    races_excuse_heaps();
    return body->run(body->argument);
}

struct result run_pes(int npes, int (*body)(void *), void *argument)
{
    int out = capture_file(), err = capture_file();
    int saved_out = redirect(STDOUT_FILENO, out), saved_err = redirect(STDERR_FILENO, err);
    leaks_mark();
    int status = shmemu_run(npes, body ? run_body : NULL, &(struct body){body, argument});
    if (status)
        leaks_excuse();
    restore(STDOUT_FILENO, saved_out);
    restore(STDERR_FILENO, saved_err);
    return (struct result){status, read_and_close(out), read_and_close(err)};
}

void expectation_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: PE %d expected %s\n", file, line, this_pe->number, condition);
    job_end(1);
}
