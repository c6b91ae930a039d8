#include "tests/support/ranks.h"

#include "tests/support/marks.h"

#include <stdlib.h>

enum { USUAL_SEEDS = 3 };

_Thread_local int rank, size;

static int run_body(void *body)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    (*(void (**)(void))body)();
    return MPI_Finalize();
}

struct result run_ranks(int npes, void (*body)(void))
{
    return run_pes(npes, run_body, &body);
}

struct result run_ranks_with(const char *variable, const char *value, int npes, void (*body)(void))
{
    setenv(variable, value, 1);
    struct result result = run_ranks(npes, body);
    unsetenv(variable);
    return result;
}

void assert_only_leaks(struct result result)
{
    assert_status(result, 0);
    if (occurrences(result.err, "shmemu: ") != occurrences(result.err, "shmemu: warning[leak]"))
        fail_msg("%s", result.err);
}

void assert_portable(int npes, void (*body)(void))
{
    assert_clean(run_ranks(npes, body));
    assert_only_leaks(run_ranks_with("SHMEMU_CHECK", "1", npes, body));
    assert_status(run_ranks_with("SHMEMU_MACHINE", "slingshot", npes, body), 0);
    const char *seeds = getenv("CHAOS_SEEDS");
    for (long seed = seeds ? strtol(seeds, NULL, 10) : USUAL_SEEDS; seed > 0; seed--)
        assert_status(run_ranks_with("SHMEMU_CHAOS", case_text("%ld", seed), npes, body), 0);
}
