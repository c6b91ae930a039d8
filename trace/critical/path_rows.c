#include "trace/critical/path_rows.h"

#include "core/memory.h"
#include "trace/critical/follower.h"
#include "trace/names.h"

#include <stdlib.h>

static struct stretch scaled(struct stretch stretch, double factor)
{
    return (struct stretch){(uint64_t)((double)stretch.time * factor),
                            (uint64_t)((double)stretch.lead * factor), stretch.pe};
}

static void add_row(struct profile *profile, struct path_row row, struct stretch stretch)
{
    row.time = stretch.time;
    row.pe = stretch.lead >= (stretch.time + 1) / 2 ? stretch.pe : -1;
    if (row.time)
        profile->path[profile->path_length++] = row;
}

static int longer_first(const void *one, const void *other)
{
    uint64_t first = ((const struct path_row *)one)->time;
    uint64_t second = ((const struct path_row *)other)->time;
    return (first < second) - (first > second);
}

static struct lane *last_to_end(const struct lanes *lanes)
{
    struct lane *last = lanes->all[0];
    for (size_t index = 1; index < lanes->count; index++) {
        struct lane *lane = lanes->all[index];
        if (lane->has_started && (!last->has_started || lane->end > last->end))
            last = lane;
    }
    return last;
}

void path_rows_add(struct profile *profile, const struct lanes *lanes, double nanoseconds_per_tick)
{
    struct lane *last = last_to_end(lanes);
    struct path *path = follower_finish(last);
    profile->last_track = (size_t)last->number;
    profile->path = allocate(2 * path->step_count + 1, sizeof *profile->path);
    for (const struct path_step *step = path->steps; step < path->steps + path->step_count;
         step++) {
        struct stretch computing = scaled(step->computing, nanoseconds_per_tick);
        if (step->site == SITE_OF_END) {
            add_row(profile, (struct path_row){.kind = PATH_END}, computing);
            continue;
        }
        struct site *site = names_site(profile, sites_call(step->site));
        site->path_calls += step->calls;
        stretch_add(&site->path_computing, computing);
        stretch_add(&site->path_calling, scaled(step->calling, nanoseconds_per_tick));
    }
    for (uint32_t number = 1; number <= sites_count(); number++)
        if (sites_known_cure(number))
            names_site(profile, sites_call(number))->saving +=
                saving_of(path->savings, sites_known_cure(number));
    path_release(path);

    for (const struct site *site = profile->sites; site; site = site->hh.next) {
        add_row(profile, (struct path_row){PATH_COMPUTING, .site = site}, site->path_computing);
        add_row(profile, (struct path_row){PATH_CALLS, .site = site}, site->path_calling);
    }
    /* The path begins at some thread's first call. A few nanoseconds are only rounding. */
    uint64_t rest = profile->duration;
    for (size_t index = 0; index < profile->path_length; index++)
        rest = ticks_between(profile->path[index].time, rest);
    if (rest > profile->duration / 1000)
        add_row(profile, (struct path_row){.kind = PATH_START}, (struct stretch){.time = rest});
    qsort(profile->path, profile->path_length, sizeof *profile->path, longer_first);
}
