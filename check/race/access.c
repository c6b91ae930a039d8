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

bool accesses_conflict(const struct access_record *one, const struct access_record *other,
                       bool is_symmetric)
{
    const struct access_kind *first = &one->kind, *second = &other->kind;
    bool is_one_pe = one->agent->pe == other->agent->pe;
    if (!first->writes && !second->writes)
        return false;
    /* Private memory that another PE used has changed hands since, through malloc. */
    if (!is_symmetric)
        return is_one_pe && (first->outlives_call || second->outlives_call);
    /* That is a matter of C's memory model, not of OpenSHMEM's. */
    if (is_one_pe && kind_is_programs(first) && kind_is_programs(second))
        return false;
    return !exclude_each_other(first, second);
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
           one->domain == other->domain;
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
        one->outlives_call != other->outlives_call || one->is_fenceable != other->is_fenceable)
        return false;
    return kind_is_atomic(one) || one->call.return_address == other->call.return_address;
}

bool access_supersedes(const struct access_record *later, const struct access_record *earlier,
                       bool is_ordered)
{
    if (!is_as_exclusive(&later->kind, &earlier->kind))
        return false;
    /* An update builds on other agents' updates, and must leave what they carry. */
    if (earlier->carried && kind_is_atomic(&later->kind) && later->agent != earlier->agent)
        return false;
    return is_ordered || repeats(later, earlier);
}
