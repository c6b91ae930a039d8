#include "check/race/frames.h"

#include "check/race/checked_thread.h"
#include "check/race/report.h"

/* A put's source is also free once the put is known to have arrived, which a fence may lead to. */
static bool may_be_over(const struct access_record *access)
{
    return access->completed_at || access->delivered_at ||
           (access->fenced_at && !access->kind.is_of_mpi);
}

/* OpenSHMEM's loops go over many targets, and one record stands for them all. */
static bool is_watched(const struct checked_thread *thread, const struct access_record *access)
{
    const struct access_record *last =
        thread->lent_count ? thread->lent[thread->lent_count - 1].access : NULL;
    return last == access || (last && !access->kind.is_of_mpi &&
                              extras_of(last)->version == extras_of(access)->version);
}

/* With the lock held. */
static void settle(struct checked_thread *thread, struct call call)
{
    size_t kept = 0;
    for (size_t index = 0; index < thread->lent_count; index++) {
        struct lent_variable lent = thread->lent[index];
        if (may_be_over(lent.access))
            continue;
        if (frame_has_returned(lent.frame))
            race_note_return(lent.access, lent.frame, lent.address, call);
        else
            thread->lent[kept++] = lent;
    }
    thread->lent_count = kept;
}

void frames_lend(struct access_record *access, const char *buffer)
{
    struct checked_thread *thread = this_checked_thread;
    if (!is_on_own_stack(buffer) || is_watched(thread, access))
        return;
    const struct return_slot *frame =
        call_stack_frame_of(checked_thread_stack(access->kind.call), buffer);
    if (!frame)
        return;
    detector_lock();
    settle(thread, access->kind.call);
    if (thread->lent_count == MOST_LENT_VARIABLES)
        thread->lent[--thread->lent_count].access->extras->frame = NULL;
    access->extras->frame = frame;
    thread->lent[thread->lent_count++] = (struct lent_variable){access, frame, buffer};
    detector_unlock();
}

void frames_check(struct call call)
{
    struct checked_thread *thread = this_checked_thread;
    for (size_t index = 0; index < thread->lent_count; index++) {
        if (frame_has_returned(thread->lent[index].frame)) {
            detector_lock();
            settle(thread, call);
            detector_unlock();
        }
    }
}

const struct return_slot *frames_find_lasting(struct call call, const char *variable)
{
    if (!this_thread->is_main || !is_on_own_stack(variable))
        return NULL;
    return call_stack_frame_of(checked_thread_stack(call), variable);
}
