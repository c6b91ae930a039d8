#include "check/race/access.h"

static bool may_be_watched(const struct access_kind *write, const struct access_kind *watch)
{
    if (kind_is_atomic(write))
        return write->scalar == watch->scalar;
    return write->manner == MANNER_FLAG || kind_is_programs(write);
}

static bool exclude_each_other(const struct access_kind *one, const struct access_kind *other)
{
    if (one->manner == MANNER_WATCH)
        return may_be_watched(other, one);
    if (other->manner == MANNER_WATCH)
        return may_be_watched(one, other);
    if (kind_is_signal(one) && kind_is_signal(other))
        return one->manner == other->manner;
    if (kind_is_atomic(one) && kind_is_atomic(other))
        return one->scalar == other->scalar && one->domain == other->domain;
    return one->manner == MANNER_PROGRAM_ATOMIC && other->manner == MANNER_PROGRAM_ATOMIC;
}

/* MPI lets accumulates from different ranks meet only if they have one operator, or only read. A
 * compare-and-swap has none. */
static bool are_compatible_accumulates(const struct access_kind *one,
                                       const struct access_kind *other, bool is_one_pe)
{
    if (one->phase != other->phase && one->phase != UNKNOWN_PHASE && other->phase != UNKNOWN_PHASE)
        return false;
    return is_one_pe || one->action == other->action || !one->writes || !other->writes ||
           one->action == ATOMIC_COMPARE_SWAP || other->action == ATOMIC_COMPARE_SWAP;
}

/* As in a reduction in place, or a fetch whose result replaces its operand. */
static bool are_buffers_of_one_call(const struct access_record *one,
                                    const struct access_record *other)
{
    const struct access_kind *first = &one->kind, *second = &other->kind;
    return first->is_of_mpi && first->outlives_call && !first->is_remote && !second->is_remote &&
           first->call.return_address == second->call.return_address &&
           extras_of(one)->request == extras_of(other)->request &&
           (extras_of(one)->request || first->writes != second->writes);
}

static bool is_judged_in_private(const struct access_kind *kind)
{
    return kind->outlives_call || kind->is_of_mpi;
}

bool accesses_conflict(const struct access_record *one, const struct access_record *other,
                       bool is_shared)
{
    const struct access_kind *first = &one->kind, *second = &other->kind;
    bool is_one_pe = one->agent->pe == other->agent->pe;
    if ((!first->writes && !second->writes) || are_buffers_of_one_call(one, other))
        return false;
    /* Private memory that another PE used has changed hands since, through malloc. */
    if (!is_shared && (!have_one_owner(one, other) ||
                       !(is_judged_in_private(first) || is_judged_in_private(second))))
        return false;
    /* That is a matter of C's memory model, not of either API's. */
    if (is_one_pe && kind_is_programs(first) && kind_is_programs(second))
        return false;
    return !exclude_each_other(first, second) ||
           (first->is_of_mpi && second->is_of_mpi &&
            !are_compatible_accumulates(first, second, is_one_pe));
}

uint8_t access_sharing(const struct access_record *access)
{
    const struct access_kind *kind = &access->kind;
    if (!kind->writes)
        return 1;
    return kind->manner == MANNER_ATOMIC && !kind->domain && !kind->is_of_mpi
               ? (uint8_t)(2 + kind->scalar)
               : 0;
}

/* Whether a fence between the two would order them. A store has no context, and follows any. */
static bool shares_path(const struct access_record *earlier, const struct access_record *later)
{
    const struct access_kind *first = &earlier->kind, *second = &later->kind;
    if (kind_is_programs(second))
        return second->writes && first->is_remote && later->agent->pe == earlier->agent->pe;
    return second->follows_fence && second->context == first->context &&
           second->target == first->target;
}

bool access_precedes(const struct access_record *earlier, bool is_seen,
                     const struct access_record *later, const struct clock *known)
{
    if (!clock_knows(known, earlier->agent->slot, earlier->time))
        return false;
    if (!earlier->kind.outlives_call || is_seen)
        return true;
    size_t ordering = ordering_slot(earlier->agent->pe);
    return clock_knows(known, ordering, earlier->completed_at) ||
           clock_knows(known, delivery_slot(earlier->kind.target), earlier->delivered_at) ||
           (clock_knows(known, ordering, earlier->fenced_at) && shares_path(earlier, later));
}

static bool are_alike(const struct access_kind *one, const struct access_kind *other)
{
    return one->manner == other->manner && one->scalar == other->scalar &&
           one->domain == other->domain && one->action == other->action &&
           one->phase == other->phase;
}

/* Whether the later conflicts with all that the earlier does. */
static bool is_as_exclusive(const struct access_kind *later, const struct access_kind *earlier)
{
    if (earlier->writes && !later->writes)
        return false;
    bool is_shared = kind_is_atomic(later) || later->manner == MANNER_WATCH ||
                     later->manner == MANNER_PROGRAM_ATOMIC;
    return !is_shared || are_alike(later, earlier);
}

/* Whatever completes the later of these completes the earlier, so they need not be ordered. */
static bool repeats(const struct access_record *later, const struct access_record *earlier)
{
    const struct access_kind *one = &later->kind, *other = &earlier->kind;
    if (later->agent != earlier->agent || one->context != other->context ||
        extras_of(later)->request != extras_of(earlier)->request ||
        one->outlives_call != other->outlives_call || one->is_fenceable != other->is_fenceable)
        return false;
    return kind_is_atomic(one) || one->call.return_address == other->call.return_address;
}

bool access_supersedes(const struct access_record *later, const struct access_record *earlier,
                       bool is_ordered)
{
    if (!is_as_exclusive(&later->kind, &earlier->kind))
        return false;
    /* What a fetch has read is acquired through its record. */
    if (extras_of(earlier)->fetched && !earlier->completed_at && earlier->kind.is_of_mpi)
        return false;
    /* An update builds on other agents' updates, and must leave what they carry. */
    if (earlier->carried && kind_is_atomic(&later->kind) && later->agent != earlier->agent)
        return false;
    return is_ordered || repeats(later, earlier);
}
