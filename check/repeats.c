#include "check/repeats.h"

#include "check/arguments.h"
#include "check/race/memory/touch.h"
#include "check/race/unwritten_loads.h"
#include "check/threads.h"
#include "core/heap/fresh.h"

/* The earlier one has ended any use of a pSync (shmem/rules.c), and a collective since then would
 * have ended its record. The other rules depend on the word, or on the other threads. */
bool pass_repeated_update(const struct update *update)
{
    if (UNLIKELY(suspect_load || !this_checked_thread || this_checked_thread->holds_lock ||
                 (uintptr_t)update->target & (update->bytes - 1) ||
                 !threads_may_share(update->threading, update->queue) ||
                 !is_in_known_object(update->given, update->bytes)))
        return false;
    struct access_record *access =
        record_recall(ROLE_UPDATE, update->call, update->queue->id, update->peer);
    if (UNLIKELY(!access))
        return false;
    /* Recording it again as an op does no harm, and in this order the two misses overlap. */
    touch_variable(access, update->target, update->bytes);
    return !is_fresh(update->target);
}
