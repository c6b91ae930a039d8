#include "trace/profile_builder.h"

#include "core/findings/finding_log.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "core/output/predictions.h"
#include "core/system/os.h"
#include "trace/advice.h"
#include "trace/critical/path_rows.h"
#include "trace/culprits.h"
#include "trace/names.h"
#include "trace/recorder.h"
#include "trace/touched.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct tick_scale {
    uint64_t origin;
    double nanoseconds_per_tick;
};

struct moment moment_now(void)
{
    return (struct moment){os_ticks(), os_nanoseconds()};
}

static uint64_t length_of(const struct tick_scale *clock, uint64_t ticks)
{
    return (uint64_t)((double)ticks * clock->nanoseconds_per_tick);
}

static uint64_t time_of(const struct tick_scale *clock, uint64_t ticks)
{
    return ticks > clock->origin ? length_of(clock, ticks - clock->origin) : 0;
}

static uint64_t later_of(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

static void add_uses(struct profile *profile, const struct tally *tally)
{
    for (const struct object_use *use = tally->uses; use; use = use->hh.next) {
        struct named_object *object = &profile->objects[use->object];
        object->calls += use->calls;
        object->bytes_read += use->bytes_read;
        object->bytes_written += use->bytes_written;
    }
}

static void add_tally(struct profile *profile, struct track *track, struct tally *tally,
                      const struct tick_scale *clock)
{
    tally->totals.time = length_of(clock, tally->totals.time);
    tally->totals.waited = length_of(clock, tally->totals.waited);
    struct site *site = tally->site = names_site(profile, tally->call);
    tally->next_at_site = site->tallies;
    site->tallies = tally;
    if (tally->activity > site->activity)
        site->activity = tally->activity;
    site->element_size = tally->element_size ? tally->element_size : site->element_size;
    totals_add(&site->totals, tally->totals);
    totals_add(&track->totals, tally->totals);
    totals_add(&profile->totals, tally->totals);
    add_uses(profile, tally);
}

/* Calls are kept from overlapping, even if their thread moved to a core whose ticks lag. */
static void convert_event(struct event *event, const struct tick_scale *clock, uint64_t earliest)
{
    event->start = later_of(time_of(clock, event->start), earliest);
    event->end = later_of(time_of(clock, event->end), event->start);
    event->wait_start = later_of(time_of(clock, event->wait_start), event->start);
    event->cause_time = time_of(clock, event->cause_time);
    event->waited = length_of(clock, event->waited);
    if (event->waited > event->end - event->start)
        event->waited = event->end - event->start;
}

static void add_events(struct track *track, struct event_log *log, const struct tick_scale *clock)
{
    track->event_count = event_log_finish(log);
    track->events = log->events;
    track->calls_left_out = track->totals.calls;
    track->gap_start = track->start;
    uint64_t last_end = track->start, last_arrival = 0;
    for (size_t index = 0; index < track->event_count; index++) {
        struct event *event = &log->events[index];
        convert_event(event, clock, event->kind == EVENT_MESSAGE ? 0 : last_end);
        if (event->kind == EVENT_MESSAGE) {
            last_arrival = event->end;
            continue;
        }
        /* However coarse the ticks, a viewer must see the call's messages arrive inside it. */
        event->end = later_of(event->end, later_of(event->start, last_arrival) + 2);
        track->calls_left_out--;
        last_end = event->end;
        track->calls_before_gap += !log->ring_start || index < log->ring_start;
        if (index < log->ring_start)
            track->gap_start = event->end;
        else if (!track->gap_end)
            track->gap_end = event->start;
    }
    track->end = later_of(track->end, last_end);
    track->gap_end = track->gap_end ? track->gap_end : track->end;
}

static void add_traffic(struct profile *profile, const struct lane *lane)
{
    int rows = profile->rows, own = lane->pe >> lane->row_shift;
    profile->with_itself[own].calls += lane->with_itself.calls;
    profile->with_itself[own].bytes += lane->with_itself.bytes;
    for (int other = 0; other < rows; other++) {
        struct traffic *cells[] = {[DIRECTION_OUT] = &profile->matrix[own * rows + other],
                                   [DIRECTION_IN] = &profile->matrix[other * rows + own]};
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            cells[direction]->calls += lane->traffic[other][direction].calls;
            cells[direction]->bytes += lane->traffic[other][direction].bytes;
        }
    }
}

static void add_lane(struct profile *profile, struct lane *lane, const struct tick_scale *clock)
{
    struct track *track = &profile->tracks[lane->number];
    *track = (struct track){.pe = lane->pe,
                            .has_exited = job.pes[lane->pe].has_exited,
                            .start = time_of(clock, lane->start),
                            .end = time_of(clock, lane->end)};
    for (struct tally *tally = lane->tallies; tally; tally = tally->hh.next)
        add_tally(profile, track, tally, clock);
    add_events(track, &lane->log, clock);
    add_traffic(profile, lane);
    profile->duration = later_of(profile->duration, track->end);
    profile->calls_left_out += track->calls_left_out;
}

static void add_finding(const struct finding *finding, void *argument)
{
    struct profile *profile = argument;
    struct culprit *culprits = allocate(finding->site_count + 1, sizeof *culprits);
    size_t count = 0;
    for (const struct finding_site *site = finding->sites;
         site < finding->sites + finding->site_count; site++)
        if (site->pe >= 0 && site->pe < profile->npes)
            culprits[count++] = culprit_of(profile, site);

    profile->findings =
        reallocate(profile->findings, profile->finding_count + 1, sizeof *profile->findings);
    profile->findings[profile->finding_count++] = (struct verdict){
        .kind = finding_kind_name(finding->kind),
        .text = finding->text,
        .is_error = finding->is_error,
        .names_present_calls = finding->is_error && !finding->lets_job_go_on,
        .culprits = culprits,
        .culprit_count = count,
    };
}

static int costlier_first(const struct site *one, const struct site *other)
{
    return (one->totals.time < other->totals.time) - (one->totals.time > other->totals.time);
}

static int greater_saving_first(const void *one, const void *other)
{
    uint64_t first = (*(const struct site *const *)one)->saving;
    uint64_t second = (*(const struct site *const *)other)->saving;
    return (first < second) - (first > second);
}

static void finish_sites(struct profile *profile)
{
    HASH_SORT(profile->sites, costlier_first);
    profile->cures = allocate(HASH_COUNT(profile->sites) + 1, sizeof *profile->cures);
    size_t index = 0;
    for (struct site *site = profile->sites; site; site = site->hh.next) {
        site->index = index++;
        site->advice = advice_for(profile, site);
        if (site->promise)
            profile->cures[profile->cure_count++] = site;
    }
    qsort(profile->cures, profile->cure_count, sizeof *profile->cures, greater_saving_first);
}

static char *command_line(void)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (job.argv)
        options_print_command(out, &job.options, job.argv);
    else
        fprintf(out, "shmemu_run(%d, ...)", job.npes);
    fclose(out);
    return text;
}

static struct profile *empty_profile(const struct lanes *lanes, struct outcome outcome)
{
    struct profile *profile = allocate(1, sizeof *profile);
    *profile = (struct profile){
        .program = program_invocation_short_name,
        .command = command_line(),
        .machine = model_is_on() ? model_name() : NULL,
        .scaling = predictions_read(job.options.scaling_path, job.options.weak_scaling),
        .npes = job.npes,
        .outcome = outcome,
        .tracks = allocate(lanes->count, sizeof *profile->tracks),
        .track_count = lanes->count,
        .events_per_pe = lanes_allowance(),
        .matrix = allocate((size_t)lanes->rows * (size_t)lanes->rows, sizeof *profile->matrix),
        .with_itself = allocate((size_t)lanes->rows, sizeof *profile->with_itself),
        .rows = lanes->rows,
        .pes_per_row = 1 << lanes->row_shift,
        .objects = allocate(touched_count() + 1, sizeof *profile->objects),
        .object_count = touched_count() + 1,
    };
    for (size_t number = 0; number < profile->object_count; number++)
        profile->objects[number] = names_object(number);
    return profile;
}

static uint64_t first_start(const struct lanes *lanes, uint64_t now)
{
    uint64_t first = now;
    for (size_t index = 0; index < lanes->count; index++)
        if (lanes->all[index]->has_started && lanes->all[index]->start < first)
            first = lanes->all[index]->start;
    return first;
}

/* The supervisor has no modelled clock, so the job ends with the latest time that a lane has seen.
 */
static uint64_t last_modelled_time(const struct lanes *lanes)
{
    uint64_t last = 0;
    for (size_t index = 0; index < lanes->count; index++) {
        const struct lane *lane = lanes->all[index];
        last = later_of(later_of(last, lane->end),
                        later_of(lane->follower.head.time, lane->waiting_since));
    }
    return last;
}

struct profile *profile_create(struct moment start, struct outcome outcome)
{
    const struct lanes *lanes = lanes_freeze();
    struct moment end = moment_now();
    struct tick_scale clock = {first_start(lanes, end.ticks),
                               (double)(end.nanoseconds - start.nanoseconds) /
                                   (double)later_of(end.ticks - start.ticks, 1)};
    if (model_is_on()) {
        clock = (struct tick_scale){0, 1};
        end.ticks = last_modelled_time(lanes);
    }
    struct profile *profile = empty_profile(lanes, outcome);
    for (size_t index = 0; index < lanes->count; index++) {
        recorder_cut_off(lanes->all[index], end.ticks);
        add_lane(profile, lanes->all[index], &clock);
    }
    path_rows_add(profile, lanes, clock.nanoseconds_per_tick);
    findings_visit(add_finding, profile);
    finish_sites(profile);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    struct site *site, *next;
    HASH_ITER(hh, profile->sites, site, next) {
        HASH_DEL(profile->sites, site);
        free(site->key);
        free(site->line);
        free(site->text);
        free(site->advice);
        free(site->promise);
        free(site);
    }
    for (size_t index = 0; index < profile->object_count; index++) {
        free(profile->objects[index].name);
        free(profile->objects[index].origin);
    }
    for (size_t index = 0; index < profile->finding_count; index++)
        free(profile->findings[index].culprits);
    free(profile->findings);
    free(profile->objects);
    free(profile->path);
    free(profile->cures);
    free(profile->matrix);
    free(profile->with_itself);
    free(profile->tracks);
    free(profile->command);
    free(profile);
}
