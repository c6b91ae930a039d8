/* --trace: Trace Event JSON, which Perfetto opens. docs/tracing.md describes the format, and a
 * change that could break a reader of it needs a new FORMAT_VERSION.
 *
 * The events are too many to build as Jansson values, so Jansson encodes each site's texts once,
 * and the numbers are printed around them.
 *
 * Perfetto ties each end of an arrow to whatever began last on its track, an instant too, and
 * points the arrow away from the one of the two that began first. So an end stands either at the
 * very start of a call or on an instant of its own, and no instant stands at the start of a call.
 */
#include "trace/writers/json.h"
#include "trace/writers/writers.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1 };

struct encoded_site {
    char *identity, *arguments; /* members of an object, without its braces */
};

/* When the calls of one track began, in rising order. */
struct call_starts {
    uint64_t *times;
    size_t count;
};

struct writer {
    FILE *out;
    const struct profile *profile;
    struct encoded_site *sites; /* by index */
    struct call_starts *starts; /* by track */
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

static struct call_starts list_call_starts(const struct track *track)
{
    struct call_starts starts = {calloc(track->event_count + 1, sizeof *starts.times), 0};
    for (size_t index = 0; index < track->event_count; index++)
        if (track->events[index].kind != EVENT_MESSAGE)
            starts.times[starts.count++] = track->events[index].start;
    return starts;
}

/* The start of the last call that began at the point or before it, or NULL. */
static const uint64_t *last_call_start(const struct writer *writer, struct point point)
{
    const struct call_starts *starts = &writer->starts[point.track];
    size_t low = 0, high = starts->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (starts->times[middle] <= point.time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &starts->times[low - 1] : NULL;
}

static bool is_call_start(const struct writer *writer, struct point point)
{
    const uint64_t *start = last_call_start(writer, point);
    return start && *start == point.time;
}

static struct point free_point_after(const struct writer *writer, struct point point)
{
    while (is_call_start(writer, point))
        point.time++;
    return point;
}

static struct point free_point_before(const struct writer *writer, struct point point)
{
    while (point.time && is_call_start(writer, point))
        point.time--;
    return point;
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
    /* Or Perfetto would put the PE with the most calls first. */
    begin_event(writer, 'M', origin);
    fprintf(writer->out, ",\"name\":\"process_sort_index\",\"args\":{\"sort_index\":%d}}", pe);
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

static void write_instant(struct writer *writer, struct point point, const char *category,
                          const char *what, const char *preposition, int other_track)
{
    begin_event(writer, 'i', point);
    fprintf(writer->out, ",\"name\":\"%s %s PE %d\",\"cat\":\"%s\",\"s\":\"t\"}", what, preposition,
            writer->profile->tracks[other_track].pe, category);
}

/* The peer of a one-sided call is in no call itself, and an arrow must end on something. */
static void write_one_sided_flow(struct writer *writer, int track, const struct event *event)
{
    enum activity activity = event->tally->site->activity;
    bool is_inward = activity == ACTIVITY_GET || activity == ACTIVITY_FETCH;
    struct point here = {track, event->start};
    struct point there = is_inward
                             ? free_point_before(writer, (struct point){event->peer, event->start})
                             : free_point_after(writer, (struct point){event->peer, event->end});
    write_instant(writer, there, "remote", activity_name(activity), "by", track);
    write_flow(writer, activity_name(activity), is_inward ? there : here, is_inward ? here : there);
}

/* The receive has often begun before the send, so the arrow ends on an instant inside it. */
static void write_message_flow(struct writer *writer, int track, const struct event *message)
{
    const uint64_t *sent = last_call_start(writer, (struct point){message->peer, message->start});
    if (!sent)
        return;
    struct point arrival = free_point_after(writer, (struct point){track, message->end});
    write_instant(writer, arrival, "arrival", "message", "from", message->peer);
    write_flow(writer, "message", (struct point){message->peer, *sent}, arrival);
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
    if (event->tag >= 0)
        fprintf(out, "\"tag\":%d,", event->tag);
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
            write_message_flow(writer, number, event);
    }
    if (track->calls_left_out) {
        begin_event(writer, 'i',
                    free_point_after(writer, (struct point){number, track->gap_start}));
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
    json_object_set_new(data, "critical_path", json_path(profile));
    json_object_set_new(data, "savings", json_savings(profile));
    json_dumpf(data, out, JSON_COMPACT);
    json_decref(data);
}

void write_trace(FILE *out, const struct profile *profile)
{
    size_t site_count = HASH_COUNT(profile->sites);
    struct writer writer = {.out = out,
                            .profile = profile,
                            .sites = calloc(site_count + 1, sizeof *writer.sites),
                            .starts = calloc(profile->track_count + 1, sizeof *writer.starts)};
    for (size_t track = 0; track < profile->track_count; track++)
        writer.starts[track] = list_call_starts(&profile->tracks[track]);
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
    for (size_t track = 0; track < profile->track_count; track++)
        free(writer.starts[track].times);
    free(writer.sites);
    free(writer.starts);
}
