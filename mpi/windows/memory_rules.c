#include "mpi/windows/memory_rules.h"

#include "core/findings/finding.h"
#include "core/heap/private_blocks.h"
#include "core/job/job.h"
#include "core/system/os.h"

static bool is_in_block(const void *address)
{
    return private_block_find(address, &(struct private_block){0});
}

const void *audit_memory_given(struct call creation, const void *base, size_t size)
{
    /* A huge window may begin near address 0, to reach variables by their addresses. */
    if (!size || size > INT32_MAX || os_is_mapped(base))
        return size && is_in_block(base) ? base : NULL;
    struct finding *finding = finding_new(
        FINDING_OUT_OF_BOUNDS, "%s is given an address with no memory", creation.routine);
    finding_site(finding, this_pe->number, creation);
    finding_address(finding, base);
    finding_help(finding, "set the pointer first, or let MPI_Win_allocate provide the memory");
    finding_report(finding);
    return NULL;
}

/* Libraries do not touch the memory after the last epoch, and many programs count on that. */
void audit_memory_kept(struct call freeing, struct call creation, const void *freeable)
{
    if (!freeable || is_in_block(freeable))
        return;
    struct finding *finding =
        finding_new(FINDING_USE_AFTER_FREE, "the memory of a window is freed before MPI_Win_free");
    finding_site(finding, this_pe->number, freeing);
    finding_site_noted(finding, this_pe->number, creation, "it was exposed here");
    finding_help(finding, "free the window first: until then other ranks may still access it");
    finding_warn(finding);
}
