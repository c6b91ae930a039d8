#include "trace/writers/json.h"

#include "shmemu.h"

#include <stdlib.h>
#include <string.h>

/* 0 when no valid character begins here. */
static size_t character_length(const char *bytes)
{
    for (size_t length = 1; length <= 4 && bytes[length - 1]; length++) {
        json_t *character = json_stringn(bytes, length);
        bool is_valid = character != NULL;
        json_decref(character);
        if (is_valid)
            return length;
    }
    return 0;
}

json_t *json_text(const char *bytes)
{
    json_t *text = bytes ? json_string(bytes) : json_null();
    if (text)
        return text;
    char *mended = NULL;
    FILE *out = open_memstream(&mended, &(size_t){0});
    while (*bytes) {
        size_t length = character_length(bytes);
        if (length)
            fwrite(bytes, 1, length, out);
        else
            fputs(u8"\uFFFD", out);
        bytes += length ? length : 1;
    }
    fclose(out);
    text = json_string(mended);
    free(mended);
    return text;
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

json_t *json_totals(struct call_totals totals)
{
    return json_pack("{so so so so}", "calls", json_count(totals.calls), "bytes",
                     json_count(totals.bytes), "time_ns", json_count(totals.time), "wait_ns",
                     json_count(totals.waited));
}

json_t *json_job(const struct profile *profile)
{
    return json_pack("{ss ss so so so si si si so so so}", "generator", "shmemu " SHMEMU_VERSION,
                     "clock", profile->machine ? "modelled" : "wall", "machine",
                     json_text(profile->machine), "program", json_text(profile->program), "command",
                     json_text(profile->command), "pes", profile->npes, "status",
                     profile->outcome.status, "signal", profile->outcome.signal, "duration_ns",
                     json_count(profile->duration), "totals", json_totals(profile->totals),
                     "calls_left_out", json_count(profile->calls_left_out));
}

static json_t *json_path_row(const struct path_row *row)
{
    static const char *const kinds[] = {[PATH_CALLS] = "calls",
                                        [PATH_COMPUTING] = "computing",
                                        [PATH_START] = "start",
                                        [PATH_END] = "end"};
    json_t *json = json_pack("{ss so}", "kind", kinds[row->kind], "time_ns", json_count(row->time));
    if (row->site)
        json_object_update_new(json, json_pack("{so so}", "source", json_text(row->site->line),
                                               "routine", json_text(row->site->routine)));
    if (row->kind == PATH_CALLS && row->site)
        json_object_set_new(json, "calls", json_count(row->site->path_calls));
    if (row->pe >= 0)
        json_object_set_new(json, "pe", json_integer(row->pe));
    return json;
}

json_t *json_path(const struct profile *profile)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < profile->path_length; index++)
        json_array_append_new(rows, json_path_row(&profile->path[index]));
    return rows;
}

json_t *json_savings(const struct profile *profile)
{
    json_t *savings = json_array();
    for (size_t index = 0; index < profile->cure_count; index++) {
        const struct site *site = profile->cures[index];
        json_array_append_new(savings, json_pack("{so so so}", "source", json_text(site->line),
                                                 "saving_ns", json_count(site->saving), "text",
                                                 json_text(site->promise)));
    }
    return savings;
}

const char *activity_name(enum activity activity)
{
    static const char *const names[] = {
        [ACTIVITY_OTHER] = "other",     [ACTIVITY_ORDERING] = "ordering",
        [ACTIVITY_WATCH] = "wait",      [ACTIVITY_LOCK] = "lock",
        [ACTIVITY_MESSAGE] = "message", [ACTIVITY_COLLECTIVE] = "collective",
        [ACTIVITY_FETCH] = "fetch",     [ACTIVITY_ATOMIC] = "atomic",
        [ACTIVITY_GET] = "get",         [ACTIVITY_PUT] = "put",
        [ACTIVITY_FILE] = "file",
    };
    return names[activity];
}
