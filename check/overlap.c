/* No two arguments of a call may share a byte. Strided ones may interleave, as two columns of one
 * matrix do. */
#include "check/arguments.h"

#include "core/job/job.h"

/* Walks both in address order. Returns the first shared byte, or NULL. */
static const char *first_shared_byte(const struct region *one, const struct region *other)
{
    uintptr_t mine = (uintptr_t)one->start, theirs = (uintptr_t)other->start;
    for (size_t my_block = 0, their_block = 0;
         my_block < one->blocks && their_block < other->blocks;) {
        if (mine + one->block_size <= theirs) {
            mine += (size_t)one->stride;
            my_block++;
        } else if (theirs + other->block_size <= mine) {
            theirs += (size_t)other->stride;
            their_block++;
        } else {
            return (const char *)(mine > theirs ? mine : theirs);
        }
    }
    return NULL;
}

static COLD void report_overlap(struct call call, const struct argument *one,
                                const struct argument *other, const char *shared)
{
    struct finding *finding = finding_new(FINDING_BAD_ARGUMENT, "the %s and the %s of %s overlap",
                                          one->role, other->role, call.routine);
    finding_site(finding, this_pe->number, call);
    finding_detail(finding, "the first byte in both is byte %td of the %s and byte %td of the %s",
                   shared - one->region.start, one->role, shared - other->region.start,
                   other->role);
    finding_address(finding, one->given + (shared - one->region.start));
    finding_help(finding, "use separate buffers, also when a PE is its own target; only reductions "
                          "and scans work in place");
    finding_report(finding);
}

void require_apart(struct call call, const struct argument *one, const struct argument *other)
{
    uintptr_t distance = (uintptr_t)other->region.start - (uintptr_t)one->region.start;
    if (LIKELY(distance >= argument_length(one) && -distance >= argument_length(other)))
        return;
    const char *shared = first_shared_byte(&one->region, &other->region);
    if (shared && !finding_is_repeat(FINDING_BAD_ARGUMENT, call))
        report_overlap(call, one, other, shared);
}
