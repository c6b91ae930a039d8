/* --trace: Trace Event JSON, which Perfetto opens. docs/tracing.md describes the format, and a
 * change that could break a reader of it needs a new FORMAT_VERSION.
 *
 * The events are too many to build as Jansson values, so Jansson encodes each site's texts once,
 * and the numbers are printed around them. */
#include "trace/writers/json.h"
#include "trace/writers/writers.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1 };

struct encoded_site {
    char *identity, *arguments; /* members of an object, without its braces */
};

struct writer {
    FILE *out;
    const struct profile *profile;
    struct encoded_site *sites; /* by index */
    uint64_t events, flows;     /* written so far */
};

/* A track's number and a time on it. */
struct point {
    int track;
    uint64_t time;
};

static char *encode_members(json_t *object)
{
    char *text = json_dumps(object, JSON_COMPACT | JSON_EMBED);
    json_decref(object);
    return text;
}

static struct encoded_site encode_site(const struct site *site)
{
    json_t *arguments = json_pack("{so}", "source", json_text(site->line));
    if (site->path) {
        json_object_set_new(arguments, "file", json_text(site->path));
        json_object_set_new(arguments, "line", json_integer(site->line_number));
    }
    if (site->function)
        json_object_set_new(arguments, "function", json_text(site->function));
    json_t *identity = json_pack("{so ss}", "name", json_text(site->routine), "cat",
                                 activity_name(site->activity));
    return (struct encoded_site){encode_members(identity), encode_members(arguments)};
}

static void print_microseconds(FILE *out, const char *name, uint64_t nanoseconds)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u", name, nanoseconds / 1000,
            (unsigned)(nanoseconds % 1000));
}

/* Leaves the event's object open. */
static void begin_event(struct writer *writer, char phase, struct point point)
{
    fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", writer->events++ ? "," : "",
            phase, writer->profile->tracks[point.track].pe, point.track);
    print_microseconds(writer->out, "ts", point.time);
}

static void write_names(struct writer *writer, int track)
{
    int pe = writer->profile->tracks[track].pe;
    struct point origin = {track, 0};
    begin_event(writer, 'M', origin);
    fprintf(writer->out, ",\"name\":\"thread_name\",\"args\":{\"name\":\"PE %d%s\"}}", pe,
            track == pe ? "" : " thread");
    if (track != pe)
        return;
    begin_event(writer, 'M', origin);
    fprintf(writer->out, ",\"name\":\"process_name\",\"args\":{\"name\":\"PE %d\"}}", pe);
}

static void write_flow(struct writer *writer, const char *name, struct point from, struct point to)
{
    uint64_t id = ++writer->flows;
    begin_event(writer, 's', from);
    fprintf(writer->out, ",\"name\":\"%s\",\"cat\":\"flow\",\"id\":%" PRIu64 "}", name, id);
    begin_event(writer, 'f', to);
    fprintf(writer->out, ",\"name\":\"%s\",\"cat\":\"flow\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", name,
            id);
}

/* The peer of a one-sided call is in no call itself, and an arrow must end on something. */
static void write_one_sided_flow(struct writer *writer, int track, const struct event *event)
{
    enum activity activity = event->tally->site->activity;
    bool is_inward = activity == ACTIVITY_GET || activity == ACTIVITY_FETCH;
    struct point here = {track, event->start + (is_inward ? (event->end - event->start) / 2 : 0)};
    struct point there = {event->peer, is_inward ? event->start : event->end};
    begin_event(writer, 'i', there);
    fprintf(writer->out, ",\"name\":\"%s by PE %d\",\"cat\":\"remote\",\"s\":\"t\"}",
            activity_name(activity), writer->profile->tracks[track].pe);
    write_flow(writer, activity_name(activity), is_inward ? there : here, is_inward ? here : there);
}

static void write_call(struct writer *writer, int track, const struct event *event)
{
    const struct site *site = event->tally->site;
    const struct encoded_site *encoded = &writer->sites[site->index];
    FILE *out = writer->out;
    begin_event(writer, 'X', (struct point){track, event->start});
    print_microseconds(out, "dur", event->end - event->start);
    fprintf(out, ",%s,\"args\":{", encoded->identity);
    if (event->peer >= 0)
        fprintf(out, "\"peer\":%d,", event->peer);
    fprintf(out, "\"bytes\":%" PRIu64 ",%s", event->bytes, encoded->arguments);
    if (event->waited)
        print_microseconds(out, "wait_us", event->waited);
    fputs(event->kind == EVENT_UNFINISHED_CALL ? ",\"unfinished\":true}}" : "}}", out);

    if (site->activity >= ACTIVITY_FETCH && event->peer >= 0 &&
        event->peer != writer->profile->tracks[track].pe)
        write_one_sided_flow(writer, track, event);
}

static void write_track(struct writer *writer, int number)
{
    const struct track *tracks = writer->profile->tracks, *track = &tracks[number];
    write_names(writer, number);
    for (size_t index = 0; index < track->event_count; index++) {
        const struct event *event = &track->events[index];
        if (event->kind != EVENT_MESSAGE)
            write_call(writer, number, event);
        else if (message_is_shown(writer->profile, track, event))
            write_flow(writer, "message", (struct point){event->peer, event->start},
                       (struct point){number, event->end});
    }
    if (track->calls_left_out) {
        begin_event(writer, 'i', (struct point){number, track->gap_start});
        fprintf(writer->out,
                ",\"name\":\"%" PRIu64 " calls left out\",\"cat\":\"gap\",\"s\":\"t\"}",
                track->calls_left_out);
    }
}

static void write_other_data(FILE *out, const struct profile *profile)
{
    json_t *data = json_job(profile), *findings = json_array();
    for (size_t index = 0; index < profile->finding_count; index++)
        json_array_append_new(findings, json_text(profile->findings[index].text));
    json_object_set_new(data, "findings", findings);
    json_dumpf(data, out, JSON_COMPACT);
    json_decref(data);
}

void write_trace(FILE *out, const struct profile *profile)
{
    size_t site_count = HASH_COUNT(profile->sites);
    struct writer writer = {out, profile, calloc(site_count + 1, sizeof *writer.sites), 0, 0};
    for (const struct site *site = profile->sites; site; site = site->hh.next)
        writer.sites[site->index] = encode_site(site);

    fputs("{\"traceEvents\":[", out);
    for (size_t track = 0; track < profile->track_count; track++)
        write_track(&writer, (int)track);
    fprintf(out, "\n],\n\"formatVersion\":%d,\"otherData\":", FORMAT_VERSION);
    write_other_data(out, profile);
    fputs("}\n", out);

    for (size_t index = 0; index < site_count; index++) {
        free(writer.sites[index].identity);
        free(writer.sites[index].arguments);
    }
    free(writer.sites);
}
