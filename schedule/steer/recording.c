#include "schedule/steer/recording.h"

#include <stdarg.h>

const struct plan *run_plan;
struct record *run_record;

static bool is_on;

void recording_open(const struct plan *plan, struct record *record)
{
    run_plan = plan;
    run_record = record;
    is_on = record->events;
}

void recording_stop(void)
{
    is_on = false;
}

bool recording_is_on(void)
{
    return is_on;
}

void record_doubt(const char *format, ...)
{
    if (*run_record->facts.doubt)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run_record->facts.doubt, DOUBT_SIZE, format, arguments);
    va_end(arguments);
}

void record_too_long(void)
{
    record_doubt("a run is too long to be searched to its end");
    is_on = false;
}

static bool add_causes(struct event *event, bool has_room, const int32_t *causes, size_t count)
{
    if (is_on && (!has_room || run_record->cause_count + count > MOST_CAUSES))
        record_too_long();
    if (!is_on)
        return false;
    event->first_cause = (uint32_t)run_record->cause_count;
    for (size_t index = 0; index < count; index++)
        if (causes[index] != NO_EVENT)
            run_record->causes[event->first_cause + event->cause_count++] = causes[index];
    run_record->cause_count += event->cause_count;
    return true;
}

int32_t record_event(struct event event, const int32_t *causes, size_t count)
{
    if (!add_causes(&event, run_record->event_count < MOST_EVENTS, causes, count))
        return NO_EVENT;
    run_record->events[run_record->event_count] = event;
    return (int32_t)run_record->event_count++;
}

void record_untaken(struct event event, const int32_t *causes, size_t count)
{
    if (add_causes(&event, run_record->untaken_count < MOST_UNTAKEN, causes, count))
        run_record->untaken[run_record->untaken_count++] = event;
}
