#include "trace/culprits.h"

#include "core/memory.h"
#include "trace/names.h"

#include <stdlib.h>
#include <string.h>

/* A track's calls, by their number among all that it made. */
struct numbered_calls {
    const struct track *track;
    const struct event **kept;
};

static struct numbered_calls number_calls(const struct track *track)
{
    struct numbered_calls calls = {track, allocate(track->event_count + 1, sizeof *calls.kept)};
    for (size_t index = 0, count = 0; index < track->event_count; index++)
        if (track->events[index].kind != EVENT_MESSAGE)
            calls.kept[count++] = &track->events[index];
    return calls;
}

static bool is_left_out(const struct track *track, uint64_t number)
{
    return number - track->calls_before_gap < track->calls_left_out;
}

static size_t place_on_timeline(const struct track *track, uint64_t number)
{
    return number < track->calls_before_gap ? number : number - track->calls_left_out;
}

/* NULL if it was left out, or never made. */
static const struct event *call_numbered(struct numbered_calls calls, uint64_t number)
{
    if (number >= calls.track->totals.calls || is_left_out(calls.track, number))
        return NULL;
    return calls.kept[place_on_timeline(calls.track, number)];
}

static uintptr_t address_in(uint16_t object, size_t offset, int pe)
{
    return object ? (uintptr_t)touched_address(touched_numbered(object)->key + offset, pe) : offset;
}

static bool side_holds(const struct event *call, bool is_remote, uintptr_t address)
{
    uintptr_t start = is_remote
                          ? address_in(call->object, call->offset, call->peer)
                          : address_in(call->local_object, call->local_offset, call->tally->pe);
    if (!call->shape)
        return address - start < call->bytes;
    const struct shape *shape = &call->tally->shapes[call->shape - 1];
    bool is_source = is_remote == (call->tally->activity == ACTIVITY_GET);
    ptrdiff_t stride = is_source ? shape->source_stride : shape->dest_stride;
    for (size_t block = 0; block < shape->blocks; block++, start += (uintptr_t)stride)
        if (address - start < shape->block_size)
            return true;
    return false;
}

/* The race detector has one record for a line's transfers between two synchronizations, and knows
 * only the first. The one that is meant may have been left out. */
static uint64_t first_to_access(struct numbered_calls calls, uint64_t first, const void *address)
{
    const struct event *model = call_numbered(calls, first);
    if (!model || model->tally->activity < ACTIVITY_FETCH)
        return first;
    for (uint64_t number = first; number < calls.track->totals.calls; number++) {
        const struct event *call = call_numbered(calls, number);
        if (!call)
            return number;
        if (call->tally == model->tally && call->peer >= 0 &&
            (side_holds(call, true, (uintptr_t)address) ||
             side_holds(call, false, (uintptr_t)address)))
            return number;
        if (call->tally->activity == ACTIVITY_COLLECTIVE)
            break;
    }
    return first;
}

/* Between calls, a finding is about the arguments of the next one or the result of the last. */
static uint64_t call_beside(struct numbered_calls calls, uint64_t next, const struct site *site)
{
    const struct event *after = call_numbered(calls, next);
    bool is_next = after ? after->tally->site == site : is_left_out(calls.track, next);
    return is_next || !next ? next : next - 1;
}

struct culprit culprit_of(struct profile *profile, const struct finding_site *named)
{
    struct culprit culprit = {named->pe, names_site(profile, named->call), CULPRIT_ANY_CALL, 0, 0};
    if (!named->bookmark)
        return culprit;
    culprit.track = (named->bookmark >> BOOKMARK_STEP_BITS) - 1;
    uint64_t steps = named->bookmark - first_bookmark((int)culprit.track), number = steps / 2;
    const struct track *track = &profile->tracks[culprit.track];
    struct numbered_calls calls = number_calls(track);
    bool is_in_call = steps % 2, is_load_or_store = !is_in_call && named->address;
    if (is_in_call && named->address)
        number = first_to_access(calls, number, named->address);
    else if (!is_in_call && !is_load_or_store)
        number = call_beside(calls, number, culprit.site);

    const struct event *call = call_numbered(calls, number);
    culprit.call = place_on_timeline(track, number);
    if (is_left_out(track, number))
        culprit.precision = CULPRIT_LEFT_OUT;
    else if (is_load_or_store)
        culprit.precision = CULPRIT_BEFORE_CALL;
    else if (call &&
             (call->tally->site == culprit.site ||
              (named->address && !strcmp(call->tally->site->routine, culprit.site->routine))))
        culprit.precision = CULPRIT_THIS_CALL;
    free(calls.kept);
    return culprit;
}
