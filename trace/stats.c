#include "trace/stats.h"

#include "core/memory.h"
#include "trace/figures.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUTINES = 24,
    MOST_LINES = 16,
    MOST_PATH_ROWS = 10,
    MOST_CURES = 3,
    LEAST_NAME_WIDTH = 16
};

struct row {
    char *name;
    struct call_totals totals;
};

struct table {
    struct row *rows;
    size_t count;
};

static int costlier_first(const void *one, const void *other)
{
    uint64_t first = ((const struct row *)one)->totals.time;
    uint64_t second = ((const struct row *)other)->totals.time;
    return (first < second) - (first > second);
}

static struct table empty_table(const struct profile *profile)
{
    return (struct table){allocate(HASH_COUNT(profile->sites) + 1, sizeof(struct row)), 0};
}

static struct table table_of_routines(const struct profile *profile)
{
    struct table table = empty_table(profile);
    for (const struct site *site = profile->sites; site; site = site->hh.next) {
        size_t index = 0;
        while (index < table.count && strcmp(table.rows[index].name, site->routine) != 0)
            index++;
        if (index == table.count && site->totals.calls)
            table.rows[table.count++].name = format_text("%s", site->routine);
        totals_add(&table.rows[index].totals, site->totals);
    }
    qsort(table.rows, table.count, sizeof *table.rows, costlier_first);
    return table;
}

static struct table table_of_lines(const struct profile *profile)
{
    struct table table = empty_table(profile);
    for (const struct site *site = profile->sites; site; site = site->hh.next)
        if (site->totals.calls)
            table.rows[table.count++] =
                (struct row){format_text("%s %s", site->line, site->routine), site->totals};
    return table;
}

/* Sums the cheapest rows into one, so that the columns still add up. */
static void shorten(struct table *table, size_t most)
{
    if (table->count <= most)
        return;
    struct call_totals rest = {0};
    for (size_t index = most - 1; index < table->count; index++) {
        totals_add(&rest, table->rows[index].totals);
        free(table->rows[index].name);
    }
    table->rows[most - 1] = (struct row){format_text("(%zu more)", table->count - most + 1), rest};
    table->count = most;
}

static int name_width(const struct table *table, int least)
{
    int width = least;
    for (size_t index = 0; index < table->count; index++)
        if ((int)strlen(table->rows[index].name) > width)
            width = (int)strlen(table->rows[index].name);
    return width;
}

static void print_and_free(FILE *out, const char *title, struct table table, int width)
{
    fprintf(out, "\n  %-*s %10s %13s %10s %10s\n", width, title, "calls", "bytes", "time",
            "waiting");
    for (struct row *row = table.rows; row < table.rows + table.count; row++) {
        fprintf(out, "  %-*s %10" PRIu64 " %13" PRIu64 " %10s %10s\n", width, row->name,
                row->totals.calls, row->totals.bytes, time_text(row->totals.time).text,
                time_text(row->totals.waited).text);
        free(row->name);
    }
    free(table.rows);
}

enum measure { MEASURE_COMPUTING, MEASURE_WAITING, MEASURE_CALLS, MEASURE_BYTES, MEASURE_COUNT };

static uint64_t measure_of(const struct track *track, enum measure measure)
{
    const uint64_t values[] = {
        [MEASURE_COMPUTING] = track_computing(track),
        [MEASURE_WAITING] = track->totals.waited,
        [MEASURE_CALLS] = track->totals.calls,
        [MEASURE_BYTES] = track->totals.bytes,
    };
    return values[measure];
}

static void print_spread(FILE *out, const struct profile *profile, enum measure measure)
{
    static const char *const names[] = {"computing", "waiting", "calls", "bytes"};
    uint64_t *values = allocate((size_t)profile->npes, sizeof *values), sum = 0;
    for (size_t index = 0; index < profile->track_count; index++)
        values[profile->tracks[index].pe] += measure_of(&profile->tracks[index], measure);
    int least = 0, most = 0;
    for (int pe = 0; pe < profile->npes; pe++) {
        sum += values[pe];
        least = values[pe] < values[least] ? pe : least;
        most = values[pe] > values[most] ? pe : most;
    }
    struct short_text (*text_of)(uint64_t) = measure <= MEASURE_WAITING ? time_text : count_text;
    fprintf(out, "  %-10s %12s %6d %12s %12s %6d %9.2fx\n", names[measure],
            text_of(values[least]).text, least, text_of(sum / (uint64_t)profile->npes).text,
            text_of(values[most]).text, most,
            sum ? (double)values[most] * profile->npes / (double)sum : 1);
    free(values);
}

static char *name_of_part(const struct path_row *row)
{
    switch (row->kind) {
    case PATH_CALLS:
        return format_text("%s %s", row->site->line, row->site->routine);
    case PATH_COMPUTING:
        return format_text("computing before %s %s", row->site->line, row->site->routine);
    case PATH_START:
        return format_text("before the first call");
    default:
        return format_text("after the last call");
    }
}

/* The name comes last, since it is long. */
static void print_path(FILE *out, const struct profile *profile)
{
    fprintf(out, "\n  %-13s %6s %10s %6s\n", "critical path", "share", "calls", "on PE");
    for (size_t index = 0; index < profile->path_length; index++) {
        struct path_row row = profile->path[index];
        bool is_rest = index == MOST_PATH_ROWS - 1 && profile->path_length > MOST_PATH_ROWS;
        char *name =
            is_rest ? format_text("(%zu more)", profile->path_length - index) : name_of_part(&row);
        for (; is_rest && index + 1 < profile->path_length; index++)
            row = (struct path_row){PATH_END, NULL, row.time + profile->path[index + 1].time, -1};
        fprintf(out, "  %13s %5d%% %10s %6s  %s\n", time_text(row.time).text,
                percent_of(row.time, profile->duration),
                row.kind == PATH_CALLS ? count_text(row.site->path_calls).text : "-",
                row.pe >= 0 ? count_text((uint64_t)row.pe).text : "-", name);
        free(name);
    }
}

static void print_cures(FILE *out, const struct profile *profile)
{
    if (profile->cure_count)
        fputs("\n  what would help most\n", out);
    for (size_t index = 0; index < profile->cure_count && index < MOST_CURES; index++)
        fprintf(out, "  %s\n", profile->cures[index]->promise);
}

void stats_print(FILE *out, const struct profile *profile)
{
    fprintf(out, "shmemu: stats: %d PE%s, %s, %" PRIu64 " calls%s%s\n", profile->npes,
            profile->npes == 1 ? "" : "s", time_text(profile->duration).text, profile->totals.calls,
            profile->machine ? ", in modelled time on " : "",
            profile->machine ? profile->machine : "");

    struct table routines = table_of_routines(profile), lines = table_of_lines(profile);
    shorten(&routines, MOST_ROUTINES);
    shorten(&lines, MOST_LINES);
    int width = name_width(&lines, name_width(&routines, LEAST_NAME_WIDTH));
    print_and_free(out, "routine", routines, width);
    print_and_free(out, "source line", lines, width);

    fprintf(out, "\n  %-10s %12s %6s %12s %12s %6s %10s\n", "per PE", "least", "on PE", "mean",
            "most", "on PE", "imbalance");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        print_spread(out, profile, measure);
    print_path(out, profile);
    print_cures(out, profile);
}
