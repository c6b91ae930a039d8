#include "core/findings/finding_journal.h"

#include "core/findings/finding_stream.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "core/output/journal.h"
#include "core/output/pe_list.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

/* The user's own line, or NULL. */
static const struct location *line_of(const void *return_address)
{
    const struct location *location = symbols_locate(return_address);
    while (location && !location->file)
        location = location->inlined_into;
    return location;
}

static bool is_at(const struct journal_place *place, const struct location *location)
{
    return location && place->line == location->line && strcmp(place->path, location->path) == 0;
}

static struct journal_place place_at(const struct location *location)
{
    return (struct journal_place){location->path, location->function ? location->function : "", "",
                                  location->line};
}

/* The PEs at that place, and the first line of the first one's note. */
static char *note_for(const struct finding *finding, const struct journal_place *place)
{
    int *pes = allocate(finding->site_count, sizeof *pes);
    size_t count = 0;
    const char *note = NULL;
    for (size_t index = 0; index < finding->site_count; index++) {
        const struct finding_site *site = &finding->sites[index];
        if (site->pe >= 0 && is_at(place, line_of(site->call.return_address))) {
            note = count ? note : site->note;
            pes[count++] = site->pe;
        }
    }
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    if (count)
        print_pe_list(out, pes, count);
    if (note)
        fprintf(out, ": %.*s", (int)strcspn(note, "\n"), note);
    free(pes);
    return text_end(&stream);
}

static void add_places(struct journal_entry *entry, const struct finding *finding)
{
    for (size_t index = 0; index < finding->site_count && entry->place_count < MOST_PLACES;
         index++) {
        const struct location *location = line_of(finding->sites[index].call.return_address);
        size_t known = 0;
        while (known < entry->place_count && !is_at(&entry->places[known], location))
            known++;
        if (!location || known < entry->place_count)
            continue;
        entry->places[entry->place_count++] = place_at(location);
        entry->places[known].note = note_for(finding, &entry->places[known]);
    }
}

/* For a finding that has no line: viewers show none without a place. */
static struct journal_place place_of_program(const char *executable)
{
    const char *start = job.program->main_address;
    const struct location *location = start ? line_of(start + 1) : NULL;
    return location ? place_at(location)
                    : (struct journal_place){executable ? executable : "a.out", "", "", 0};
}

/* By kind and lines, in any order, as within one run. With no line, only its wording tells it from
 * another. */
static uint64_t key_of(const struct journal_entry *entry, const struct finding *finding)
{
    uint64_t kind = hash_bytes(HASH_START + entry->is_error, entry->kind, strlen(entry->kind));
    uint64_t key =
        entry->place_count ? 0 : hash_bytes(kind, finding->headline, strlen(finding->headline));
    for (size_t index = 0; index < entry->place_count; index++) {
        const struct journal_place *place = &entry->places[index];
        key += hash_bytes(hash_bytes(kind, &place->line, sizeof place->line), place->path,
                          strlen(place->path));
    }
    return key ? key : 1;
}

static char *job_command(void)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    if (job.argv)
        options_print_command(out, &job.options, job.argv);
    return text_end(&stream);
}

static void append(void *entry)
{
    journal_add(job.options.journal_path, entry);
}

void finding_add_to_journal(const struct finding *finding)
{
    if (!job.options.journal_path)
        return;
    char *command = job_command(), *executable = realpath("/proc/self/exe", NULL);
    struct journal_entry *entry = allocate(1, sizeof *entry);
    entry->kind = finding_kind_name(finding->kind);
    entry->is_error = finding->is_error;
    entry->text = strstr(finding->text, "]: ") + strlen("]: ");
    entry->command = command;
    add_places(entry, finding);
    entry->key = key_of(entry, finding);
    size_t notes = entry->place_count;
    if (!entry->place_count)
        entry->places[entry->place_count++] = place_of_program(executable);
    job_run_errand(append, entry);
    while (notes--)
        free((char *)entry->places[notes].note);
    free(entry);
    free(executable);
    free(command);
}
