/* --report: the page of trace/page/, with the profile in it as JSON. page/model.js reads what this
 * writes; they ship together, so the form is free to change. */
#include "trace/touched.h"
#include "trace/writers/json.h"
#include "trace/writers/writers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Put together by trace/build.mk. The data takes the place of the mark. */
extern const unsigned char report_page[];
static const char data_mark[] = "@DATA@";

struct json_key {
    char text[128];
};

/* The same on every PE that makes the same strided call. */
static struct json_key shape_key(const struct tally *tally, const struct shape *shape)
{
    struct json_key key;
    snprintf(key.text, sizeof key.text, "%zu %u %zu %zu %td %td", tally->site->index, shape->object,
             shape->block_size, shape->blocks, shape->source_stride, shape->dest_stride);
    return key;
}

static void add_shape(json_t *shapes, const struct tally *tally, const struct shape *shape)
{
    struct json_key key = shape_key(tally, shape);
    const json_t *known = json_object_get(shapes, key.text);
    size_t number = known ? (size_t)json_integer_value(json_object_get(known, "number"))
                          : json_object_size(shapes) + 1;
    json_object_set_new(
        shapes, key.text,
        json_pack("{so so so so so sI sI si si si so si so}", "number", json_count(number), "site",
                  json_count(tally->site->index), "elementSize", json_count(shape->element_size),
                  "blockSize", json_count(shape->block_size), "blocks", json_count(shape->blocks),
                  "sourceStride", (json_int_t)shape->source_stride, "destStride",
                  (json_int_t)shape->dest_stride, "pe", tally->pe, "peer", shape->peer, "object",
                  shape->object, "offset", json_count(shape->offset), "localObject",
                  shape->local_object, "localOffset", json_count(shape->local_offset)));
}

/* A site's tallies go from the last PE to the first, so the example that stays is the first's. */
static json_t *json_shapes(const struct profile *profile)
{
    json_t *shapes = json_object();
    for (const struct site *site = profile->sites; site; site = site->hh.next)
        for (const struct tally *tally = site->tallies; tally; tally = tally->next_at_site)
            for (size_t index = 0; index < tally->shape_count; index++)
                add_shape(shapes, tally, &tally->shapes[index]);
    return shapes;
}

static json_t *json_objects_used_at(const struct site *site)
{
    bool is_used[OBJECT_LIMIT + 1] = {0};
    json_t *numbers = json_array();
    for (const struct tally *tally = site->tallies; tally; tally = tally->next_at_site)
        for (const struct object_use *use = tally->uses; use; use = use->hh.next) {
            if (!is_used[use->object])
                json_array_append_new(numbers, json_integer(use->object));
            is_used[use->object] = true;
        }
    return numbers;
}

static json_t *json_sites(const struct profile *profile)
{
    json_t *sites = json_array();
    for (const struct site *site = profile->sites; site; site = site->hh.next)
        json_array_append_new(
            sites,
            json_pack("{so so so so so ss so so so}", "elementSize", json_count(site->element_size),
                      "routine", json_text(site->routine), "line", json_text(site->line),
                      "function", json_text(site->function), "text", json_text(site->text),
                      "activity", activity_name(site->activity), "totals",
                      json_totals(site->totals), "advice", json_text(site->advice), "objects",
                      json_objects_used_at(site)));
    return sites;
}

static json_t *json_objects(const struct profile *profile)
{
    json_t *objects = json_array();
    for (size_t number = 0; number < profile->object_count; number++) {
        const struct named_object *object = &profile->objects[number];
        json_t *steps = json_array();
        for (size_t index = 0; index < object->dimensions; index++)
            json_array_append_new(steps, json_count(object->steps[index]));
        json_array_append_new(
            objects,
            json_pack("{so so so so so so so}", "steps", steps, "name", json_text(object->name),
                      "origin", json_text(object->origin), "size", json_count(object->size),
                      "calls", json_count(object->calls), "read", json_count(object->bytes_read),
                      "written", json_count(object->bytes_written)));
    }
    return objects;
}

static uint64_t number_of_shape(const json_t *shapes, const struct event *event)
{
    if (!event->shape)
        return 0;
    struct json_key key = shape_key(event->tally, &event->tally->shapes[event->shape - 1]);
    return (uint64_t)json_integer_value(
        json_object_get(json_object_get(shapes, key.text), "number"));
}

/* Records are what makes a page large, so they go in a string: numbers in hexadecimal, commas
 * between them and a semicolon at the end, and nothing for 0. */
static void print_record(FILE *out, const uint64_t *fields, size_t count)
{
    while (count > 1 && !fields[count - 1])
        count--;
    for (size_t index = 0; index < count; index++)
        fprintf(out, "%.0" PRIx64 "%c", fields[index], index + 1 < count ? ',' : ';');
}

static void print_calls(FILE *out, const struct track *track, const json_t *shapes)
{
    uint64_t last_end = 0;
    for (size_t index = 0; index < track->event_count; index++) {
        const struct event *event = &track->events[index];
        if (event->kind == EVENT_MESSAGE)
            continue;
        const uint64_t fields[] = {
            event->start - last_end,
            event->end - event->start,
            event->tally->site->index,
            (uint64_t)event->peer + 1,
            event->bytes,
            event->object,
            event->object ? event->offset : 0,
            event->waited,
            event->wait_start - event->start,
            number_of_shape(shapes, event),
            event->local_object,
            event->local_object ? event->local_offset : 0,
            (uint64_t)event->sent_to + 1,
            event->tag == NO_TAG ? 0 : (uint64_t)event->asked_of + 1,
            (uint64_t)event->tag - (uint64_t)NO_TAG,
            (uint64_t)event->cause_lane + 1,
            event->cause_lane < 0 ? 0 : ticks_between(event->cause_time, event->end),
            event->kind == EVENT_UNFINISHED_CALL};
        print_record(out, fields, COUNT_OF(fields));
        last_end = event->end;
    }
}

static void print_messages(FILE *out, const struct profile *profile, const struct track *track)
{
    for (size_t index = 0; index < track->event_count; index++) {
        const struct event *event = &track->events[index];
        if (event->kind != EVENT_MESSAGE)
            continue;
        const uint64_t fields[] = {event->start,          event->end - event->start,
                                   (uint64_t)event->peer, (uint64_t)event->tag,
                                   event->bytes,          !message_is_shown(profile, track, event)};
        print_record(out, fields, COUNT_OF(fields));
    }
}

static json_t *json_track(const struct profile *profile, const struct track *track,
                          const json_t *shapes)
{
    char *calls = NULL, *messages = NULL;
    size_t length;
    FILE *out = open_memstream(&calls, &length);
    print_calls(out, track, shapes);
    fclose(out);
    out = open_memstream(&messages, &length);
    print_messages(out, profile, track);
    fclose(out);

    json_t *json =
        json_pack("{si sb so so so so so so ss ss}", "pe", track->pe, "hasExited",
                  track->has_exited, "start", json_count(track->start), "end",
                  json_count(track->end), "totals", json_totals(track->totals), "leftOut",
                  json_count(track->calls_left_out), "gapStart", json_count(track->gap_start),
                  "gapEnd", json_count(track->gap_end), "calls", calls, "messages", messages);
    free(calls);
    free(messages);
    return json;
}

static json_t *json_traffic(const struct traffic *cells, int count)
{
    json_t *calls = json_array(), *bytes = json_array();
    for (int cell = 0; cell < count; cell++) {
        json_array_append_new(calls, json_count(cells[cell].calls));
        json_array_append_new(bytes, json_count(cells[cell].bytes));
    }
    return json_pack("{so so}", "calls", calls, "bytes", bytes);
}

static json_t *json_matrix(const struct profile *profile)
{
    json_t *matrix =
        json_pack("{si si so}", "rows", profile->rows, "pesPerRow", profile->pes_per_row,
                  "withItself", json_traffic(profile->with_itself, profile->rows));
    json_object_update_new(matrix, json_traffic(profile->matrix, profile->rows * profile->rows));
    return matrix;
}

static json_t *json_culprit(const struct culprit *culprit)
{
    static const char *const precisions[] = {[CULPRIT_ANY_CALL] = "any",
                                             [CULPRIT_THIS_CALL] = "this",
                                             [CULPRIT_BEFORE_CALL] = "before",
                                             [CULPRIT_LEFT_OUT] = "left out"};
    return json_pack("{si so ss so so}", "pe", culprit->pe, "site",
                     json_count(culprit->site->index), "precision", precisions[culprit->precision],
                     "track", json_count(culprit->track), "call", json_count(culprit->call));
}

static json_t *json_finding(const struct verdict *finding)
{
    json_t *culprits = json_array();
    for (size_t index = 0; index < finding->culprit_count; index++)
        json_array_append_new(culprits, json_culprit(&finding->culprits[index]));
    return json_pack("{ss so sb sb so}", "kind", finding->kind, "text", json_text(finding->text),
                     "isError", finding->is_error, "namesPresentCalls",
                     finding->names_present_calls, "culprits", culprits);
}

static void set_site(json_t *rows, size_t index, const struct site *site)
{
    if (site)
        json_object_set_new(json_array_get(rows, index), "site", json_count(site->index));
}

static json_t *json_critical(const struct profile *profile)
{
    json_t *rows = json_path(profile), *savings = json_savings(profile);
    for (size_t index = 0; index < profile->path_length; index++)
        set_site(rows, index, profile->path[index].site);
    for (size_t index = 0; index < profile->cure_count; index++)
        set_site(savings, index, profile->cures[index]);
    return json_pack("{so so so}", "rows", rows, "savings", savings, "lastTrack",
                     json_count(profile->last_track));
}

static json_t *json_scaling(const struct scaling_table *table)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < table->count; index++) {
        const struct scaling_row *row = &table->rows[index];
        json_array_append_new(
            rows, json_pack("{si si sf sf sf sf sf sf}", "pes", row->npes, "nodes", row->nodes,
                            "time", row->seconds * 1e9, "speedup", row->speedup, "efficiency",
                            row->efficiency, "computing", row->computing, "communicating",
                            row->communicating, "waiting", row->waiting));
    }
    return json_pack("{sb so}", "isWeak", table->is_weak, "rows", rows);
}

static json_t *json_profile(const struct profile *profile)
{
    json_t *shapes = json_shapes(profile), *tracks = json_array(), *findings = json_array();
    for (size_t index = 0; index < profile->track_count; index++)
        json_array_append_new(tracks, json_track(profile, &profile->tracks[index], shapes));
    for (size_t index = 0; index < profile->finding_count; index++)
        json_array_append_new(findings, json_finding(&profile->findings[index]));
    return json_pack("{so so so si so so so so so so}", "scaling", json_scaling(&profile->scaling),
                     "path", json_critical(profile), "job", json_job(profile), "eventsPerPe",
                     (int)profile->events_per_pe, "sites", json_sites(profile), "objects",
                     json_objects(profile), "shapes", shapes, "tracks", tracks, "matrix",
                     json_matrix(profile), "findings", findings);
}

/* In JSON a "<" can only be in a string. Without it no user's text can end the script element. */
static int write_inside_script(const char *text, size_t length, void *out)
{
    for (const char *bracket; (bracket = memchr(text, '<', length)); text = bracket + 1) {
        fwrite(text, 1, (size_t)(bracket - text), out);
        fputs("\\u003c", out);
        length -= (size_t)(bracket - text) + 1;
    }
    fwrite(text, 1, length, out);
    return 0;
}

void write_report(FILE *out, const struct profile *profile)
{
    const char *page = (const char *)report_page, *mark = strstr(page, data_mark);
    json_t *data = json_profile(profile);
    fwrite(page, 1, (size_t)(mark - page), out);
    json_dump_callback(data, write_inside_script, out, JSON_COMPACT);
    fputs(mark + strlen(data_mark), out);
    json_decref(data);
}
