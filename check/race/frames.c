#include "check/race/frames.h"

#include "check/race/checked_thread.h"
#include "check/race/report.h"

/* With the lock held. */
static void settle(struct checked_thread *thread, struct call call)
{
    size_t kept = 0;
    for (size_t index = 0; index < thread->lent_count; index++) {
        struct lent_variable lent = thread->lent[index];
        if (lent.access->completed_at)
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
    size_t count = thread->lent_count;
    if (!is_on_own_stack(buffer) || (count && thread->lent[count - 1].access == access))
        return;
    const struct return_slot *frame =
        call_stack_frame_of(checked_thread_stack(access->kind.call), buffer);
    if (!frame)
        return;
    detector_lock();
    settle(thread, access->kind.call);
    if (thread->lent_count == MOST_LENT_VARIABLES)
        thread->lent[--thread->lent_count].access->frame = NULL;
    access->frame = frame;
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
