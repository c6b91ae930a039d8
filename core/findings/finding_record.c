#include "core/findings/finding_record.h"

#include "core/memory.h"

#include <stdlib.h>

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[FINDING_KIND_COUNT] = {
        [FINDING_NOT_INITIALIZED] = "not-initialized",
        [FINDING_BAD_PE] = "bad-pe",
        [FINDING_BAD_ARGUMENT] = "bad-argument",
        [FINDING_NOT_SYMMETRIC] = "not-symmetric",
        [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
        [FINDING_USE_AFTER_FREE] = "use-after-free",
        [FINDING_UNWRITTEN_MEMORY] = "unwritten-memory",
        [FINDING_FOREIGN_POINTER] = "foreign-pointer",
        [FINDING_BAD_PSYNC] = "bad-psync",
        [FINDING_LOCK_MISUSE] = "lock-misuse",
        [FINDING_THREAD_MISUSE] = "thread-misuse",
        [FINDING_COLLECTIVE_MISMATCH] = "collective-mismatch",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_TIMEOUT] = "timeout",
        [FINDING_INTERRUPTED] = "interrupted",
        [FINDING_RACE] = "race",
        [FINDING_CRASH] = "crash",
        [FINDING_HEAP_FULL] = "heap-full",
        [FINDING_SHARED_PROCESS] = "shared-process",
        [FINDING_NO_REPLAY] = "no-replay",
        [FINDING_MPI_ERROR] = "mpi-error",
        [FINDING_TYPE_MISMATCH] = "type-mismatch",
        [FINDING_OPEN_REQUEST] = "open-request",
        [FINDING_LOST_MESSAGE] = "lost-message",
        [FINDING_NO_FINALIZE] = "no-finalize",
        [FINDING_LEAK] = "leak",
        [FINDING_WRONG_OUTPUT] = "wrong-output",
    };
    return names[kind];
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
