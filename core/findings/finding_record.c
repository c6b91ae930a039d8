#include "core/findings/finding_record.h"

#include "core/memory.h"

#include <stdlib.h>

static const struct {
    const char *name, *summary;
} kinds[FINDING_KIND_COUNT] = {
    [FINDING_NOT_INITIALIZED] =
        {"not-initialized",
         "A call comes before the library is initialized, or after it is finalized"},
    [FINDING_BAD_PE] = {"bad-pe", "A call names a PE that does not exist"},
    [FINDING_BAD_ARGUMENT] = {"bad-argument", "A call has an invalid argument"},
    [FINDING_NOT_SYMMETRIC] = {"not-symmetric", "A remote address is not symmetric"},
    [FINDING_OUT_OF_BOUNDS] = {"out-of-bounds", "An access leaves its variable or block"},
    [FINDING_USE_AFTER_FREE] = {"use-after-free", "A block is used after it was freed"},
    [FINDING_UNWRITTEN_MEMORY] = {"unwritten-memory",
                                  "Memory is used before anything has written it"},
    [FINDING_FOREIGN_POINTER] = {"foreign-pointer", "A PE uses a pointer that belongs to another"},
    [FINDING_BAD_PSYNC] = {"bad-psync", "A pSync or pWrk array is not fit for its collective"},
    [FINDING_LOCK_MISUSE] = {"lock-misuse", "A lock is set twice, or cleared without being held"},
    [FINDING_THREAD_MISUSE] = {"thread-misuse", "Threads use the library beyond what is allowed"},
    [FINDING_COLLECTIVE_MISMATCH] = {"collective-mismatch",
                                     "The members of a collective make different calls"},
    [FINDING_DEADLOCK] = {"deadlock", "Every PE waits for something that can no longer happen"},
    [FINDING_TIMEOUT] = {"timeout", "The job has run past its time limit"},
    [FINDING_INTERRUPTED] = {"interrupted", "A signal from outside has ended the job"},
    [FINDING_RACE] = {"race", "Two accesses conflict, and nothing orders them"},
    [FINDING_CRASH] = {"crash", "A PE has crashed"},
    [FINDING_HEAP_FULL] = {"heap-full", "The symmetric heap has no room for a block"},
    [FINDING_SHARED_PROCESS] = {"shared-process",
                                "A call would act on all PEs, which share one process"},
    [FINDING_NO_REPLAY] = {"no-replay", "Timing has a say in the run, so it may not replay"},
    [FINDING_MPI_ERROR] = {"mpi-error", "An MPI call has failed"},
    [FINDING_TYPE_MISMATCH] = {"type-mismatch",
                               "A datatype differs from its counterpart or its variable"},
    [FINDING_OPEN_REQUEST] = {"open-request", "A request is never completed"},
    [FINDING_LOST_MESSAGE] = {"lost-message", "A message is never received"},
    [FINDING_NO_FINALIZE] = {"no-finalize", "A PE ends without finalizing"},
    [FINDING_LEAK] = {"leak", "Handles are made and never freed"},
    [FINDING_WRONG_OUTPUT] = {"wrong-output", "The output differs from the expected output"},
};

const char *finding_kind_name(enum finding_kind kind)
{
    return kinds[kind].name;
}

const char *finding_kind_summary(enum finding_kind kind)
{
    return kinds[kind].summary;
}

void finding_free(struct finding *finding)
{
    for (size_t index = 0; index < finding->site_count; index++)
        free(finding->sites[index].note);
    free(finding->sites);
    free(finding->headline);
    free(finding->details);
    free(finding->help);
    free(finding->text);
    free(finding);
}

void finding_add_site(struct finding *finding, struct finding_site site)
{
    size_t count = finding->site_count++;
    if ((count & (count - 1)) == 0) /* the room doubles at each power of two */
        finding->sites = reallocate(finding->sites, 2 * count, sizeof site);
    finding->sites[count] = site;
}

void finding_add_detail(struct finding *finding, char *line)
{
    char *earlier = finding->details;
    finding->details = format_text("%s%s\n", earlier ? earlier : "", line);
    free(earlier);
    free(line);
}
