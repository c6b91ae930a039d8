#include "check/race/access.h"

static bool may_be_watched(const struct deed *write, const struct deed *watch)
{
    if (deed_is_atomic(write))
        return write->scalar == watch->scalar;
    return write->manner == MANNER_FLAG || deed_is_programs(write);
}

static bool exclude_each_other(const struct deed *one, const struct deed *other)
{
    if (one->manner == MANNER_WATCH)
        return may_be_watched(other, one);
    if (other->manner == MANNER_WATCH)
        return may_be_watched(one, other);
    if (deed_is_signal(one) && deed_is_signal(other))
        return one->manner == other->manner;
    if (deed_is_atomic(one) && deed_is_atomic(other))
        return one->scalar == other->scalar && one->domain == other->domain;
    return one->manner == MANNER_PROGRAM_ATOMIC && other->manner == MANNER_PROGRAM_ATOMIC;
}

bool accesses_conflict(const struct access_record *one, const struct access_record *other,
                       bool is_symmetric)
{
    const struct deed *first = &one->deed, *second = &other->deed;
    bool is_one_pe = one->strand->pe == other->strand->pe;
    if (!first->writes && !second->writes)
        return false;
    /* Private memory that another PE used has changed hands since, through malloc. */
    if (!is_symmetric)
        return is_one_pe && (first->outlives_call || second->outlives_call);
    /* That is a matter of C's memory model, not of OpenSHMEM's. */
    if (is_one_pe && deed_is_programs(first) && deed_is_programs(second))
        return false;
    return !exclude_each_other(first, second);
}

static bool is_known(uint64_t time, const struct clock *known, size_t slot)
{
    return time && time <= clock_time(known, slot);
}

bool access_precedes(const struct access_record *earlier, bool is_seen,
                     const struct access_record *later, const struct clock *known)
{
    const struct deed *deed = &earlier->deed;
    if (!is_known(earlier->time, known, earlier->strand->slot))
        return false;
    if (!deed->outlives_call || is_seen)
        return true;
    size_t ordering = ordering_slot(earlier->strand->pe);
    bool shares_path = later->deed.follows_fence && later->deed.context == deed->context &&
                       later->deed.target == deed->target;
    return is_known(earlier->completed_at, known, ordering) ||
           is_known(earlier->delivered_at, known, delivery_slot(deed->target)) ||
           (shares_path && is_known(earlier->fenced_at, known, ordering));
}

static bool are_alike(const struct deed *one, const struct deed *other)
{
    return one->manner == other->manner && one->scalar == other->scalar &&
           one->domain == other->domain;
}

/* Whether the later conflicts with all that the earlier does. */
static bool is_as_exclusive(const struct deed *later, const struct deed *earlier)
{
    if (earlier->writes && !later->writes)
        return false;
    bool is_shared = deed_is_atomic(later) || later->manner == MANNER_WATCH ||
                     later->manner == MANNER_PROGRAM_ATOMIC;
    return !is_shared || are_alike(later, earlier);
}

/* Whatever completes the later of these completes the earlier, so they need not be ordered. */
static bool repeats(const struct access_record *later, const struct access_record *earlier)
{
    const struct deed *one = &later->deed, *other = &earlier->deed;
    if (later->strand != earlier->strand || one->context != other->context ||
        one->outlives_call != other->outlives_call || one->is_fenceable != other->is_fenceable)
        return false;
    return deed_is_atomic(one) || one->call.return_address == other->call.return_address;
}

bool access_supersedes(const struct access_record *later, const struct access_record *earlier,
                       bool is_ordered)
{
    if (!is_as_exclusive(&later->deed, &earlier->deed))
        return false;
    /* An update builds on other strands' updates, and must leave what they carry. */
    if (earlier->carried && deed_is_atomic(&later->deed) && later->strand != earlier->strand)
        return false;
    return is_ordered || repeats(later, earlier);
}
