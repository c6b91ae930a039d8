#include "core/output/predictions.h"

#include "core/memory.h"
#include "core/output/handover.h"

#include <fcntl.h>
#include <unistd.h>

struct record {
    char machine[128];
    struct scaling_row row;
};

bool predictions_add(const char *path, const char *machine, struct scaling_row row)
{
    int file = handover_file_open(path, O_WRONLY | O_APPEND);
    if (file < 0)
        return false;
    struct record record = {.row = row};
    snprintf(record.machine, sizeof record.machine, "%s", machine);
    bool is_written = write(file, &record, sizeof record) == sizeof record;
    close(file);
    return is_written;
}

static void compare(struct scaling_row *row, const struct scaling_row *first, bool is_weak)
{
    double gain = row->seconds > 0 ? first->seconds / row->seconds : 1;
    row->speedup = gain * (is_weak ? row->npes : first->npes);
    row->efficiency = row->speedup / row->npes;
}

struct scaling_table predictions_read(const char *path, bool is_weak)
{
    struct scaling_table table = {.is_weak = is_weak};
    struct scaling_row *rows = NULL;
    int file = handover_file_open(path, O_RDONLY);
    if (file < 0)
        return table;
    for (struct record record; read(file, &record, sizeof record) == sizeof record;) {
        if (!table.machine)
            table.machine = format_text("%.*s", (int)sizeof record.machine, record.machine);
        table.rows = rows = reallocate(rows, table.count + 1, sizeof *rows);
        rows[table.count] = record.row;
        compare(&rows[table.count++], rows, is_weak);
    }
    close(file);
    return table;
}

const char *duration_text(double seconds, char text[DURATION_TEXT_SIZE])
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    double amount = seconds * 1e9;
    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    int decimals = !unit || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    snprintf(text, DURATION_TEXT_SIZE, "%.*f %s", decimals, amount, units[unit]);
    return text;
}

void scaling_print(FILE *out, const struct scaling_table *table)
{
    fprintf(out, "shmemu: %s scaling on %s\n", table->is_weak ? "weak" : "strong", table->machine);
    fputs("    PEs  nodes      time  speedup  efficiency  computing  communicating  waiting\n",
          out);
    bool has_times = table->rows->seconds > 0;
    for (const struct scaling_row *row = table->rows; row < table->rows + table->count; row++) {
        fprintf(out, "%7d %6d %9s", row->npes, row->nodes,
                duration_text(row->seconds, (char[DURATION_TEXT_SIZE]){0}));
        if (has_times && row->seconds > 0)
            fprintf(out, " %8.2f %10.0f%%", row->speedup, 100 * row->efficiency);
        else
            fprintf(out, " %8s %11s", "-", "-");
        fprintf(out, " %9.0f%% %13.0f%% %7.0f%%\n", 100 * row->computing, 100 * row->communicating,
                100 * row->waiting);
    }
}
