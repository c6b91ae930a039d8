#include "core/findings/finding_text.h"

#include "core/findings/finding_stream.h"
#include "core/findings/pe_list.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* A line with more different notes than this is one entry, with a few of them as examples. */
enum { MOST_NOTES_AT_A_LINE = 8, EXAMPLES = 4 };

struct palette {
    const char *error, *warning, *strong, *faint, *help, *plain;
};

/* The sites that are printed as one. */
struct entry {
    char *key;
    const struct location *location;
    char *note;
    int *pes;
    size_t pe_count;
    UT_hash_handle hh;
};

static bool is_same_line(const struct location *one, const struct location *other)
{
    if (!one->path || !other->path)
        return one == other;
    return one->line == other->line && strcmp(one->path, other->path) == 0;
}

static struct entry *entry_for(struct entry **entries, const struct location *location,
                               const char *note)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (const struct location *at = location; at; at = at->inlined_into)
        location_print(out, at);
    fprintf(out, "\n%s\n%s", location->path ? location->path : "", note ? note : "");
    char *key = text_end(&stream);

    struct entry *entry;
    HASH_FIND_STR(*entries, key, entry);
    if (entry) {
        free(key);
        return entry;
    }
    entry = allocate(1, sizeof *entry);
    *entry = (struct entry){
        .key = key, .location = location, .note = note ? format_text("%s", note) : NULL};
    HASH_ADD_STR(*entries, key, entry);
    return entry;
}

static void add_pe(struct entry *entry, int pe)
{
    entry->pes = reallocate(entry->pes, entry->pe_count + 1, sizeof *entry->pes);
    entry->pes[entry->pe_count++] = pe;
}

static void discard(struct entry **entries, struct entry *entry)
{
    HASH_DEL(*entries, entry);
    free(entry->key);
    free(entry->note);
    free(entry->pes);
    free(entry);
}

/* The next entry that differs from this one in its note alone. */
static struct entry *next_variant(const struct entry *entry)
{
    size_t length = strlen(entry->key) - (entry->note ? strlen(entry->note) : 0);
    struct entry *other = entry->hh.next;
    while (other && !(entry->note && other->note && strncmp(entry->key, other->key, length) == 0))
        other = other->hh.next;
    return other;
}

static bool has_too_many_variants(const struct entry *entry)
{
    for (int count = 0; entry && count < MOST_NOTES_AT_A_LINE; count++)
        entry = next_variant(entry);
    return entry;
}

static char *examples_from(struct entry *entry)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fputs("the values differ between PEs; for example", out);
    for (int count = 0; count < EXAMPLES; count++, entry = next_variant(entry)) {
        fputc('\n', out);
        print_pe_list(out, entry->pes, entry->pe_count);
        fprintf(out, ": %s", entry->note);
    }
    return text_end(&stream);
}

static void absorb_variants(struct entry **entries, struct entry *first)
{
    char *examples = examples_from(first);
    for (struct entry *variant = next_variant(first), *next; variant; variant = next) {
        next = next_variant(variant);
        for (size_t index = 0; index < variant->pe_count; index++)
            add_pe(first, variant->pes[index]);
        discard(entries, variant);
    }
    free(first->note);
    first->note = examples;
}

static struct entry *group_sites(const struct finding *finding)
{
    struct entry *entries = NULL;
    for (size_t index = 0; index < finding->site_count; index++) {
        const struct finding_site *site = &finding->sites[index];
        add_pe(entry_for(&entries, symbols_locate(site->call.return_address), site->note),
               site->pe);
    }
    for (struct entry *entry = entries; entry; entry = entry->hh.next)
        if (has_too_many_variants(entry))
            absorb_variants(&entries, entry);
    return entries;
}

static void print_indented(FILE *out, const char *indentation, const char *lines)
{
    while (lines && *lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(out, "%s%.*s\n", indentation, length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_source(FILE *out, const struct location *location, const struct palette *colors)
{
    char *text = location_source_text(location);
    if (text)
        fprintf(out, "  %s%5d |%s %s\n", colors->faint, location->line, colors->plain, text);
    free(text);
    for (const struct location *at = location->inlined_into; at; at = at->inlined_into) {
        if (!at->is_users)
            continue;
        fputs("    called from ", out);
        location_print(out, at);
        fputc('\n', out);
    }
}

/* A note's first line follows the place, and its others follow the source. */
static void print_entry(FILE *out, struct entry *entry, bool shows_source,
                        const struct palette *colors)
{
    fprintf(out, "  %s", colors->strong);
    if (entry->pes[0] < 0)
        fputs("a thread of no PE", out);
    else
        print_pe_list(out, entry->pes, entry->pe_count);
    if (entry->location->module) {
        fputs(" at ", out);
        location_print(out, entry->location);
    }
    fputs(colors->plain, out);
    const char *rest = entry->note ? strchrnul(entry->note, '\n') : "";
    if (entry->note)
        fprintf(out, ": %.*s", (int)(rest - entry->note), entry->note);
    fputc('\n', out);
    if (shows_source)
        print_source(out, entry->location, colors);
    print_indented(out, "    ", rest + (*rest == '\n'));
}

/* Returns whether a place in the program has no line. */
static bool print_sites(FILE *out, const struct finding *finding, const struct palette *colors)
{
    bool lacks_lines = false;
    struct entry *entries = group_sites(finding), *entry, *next;
    HASH_ITER(hh, entries, entry, next) {
        bool is_repeated =
            next && is_same_line(entry->location, next->location) && !entry->location->inlined_into;
        print_entry(out, entry, !is_repeated, colors);
        lacks_lines |= entry->location->is_users && !entry->location->file;
        discard(&entries, entry);
    }
    return lacks_lines;
}

char *finding_text(const struct finding *finding, bool has_color)
{
    static const struct palette none = {"", "", "", "", "", ""};
    static const struct palette ansi = {"\033[1;31m", "\033[1;35m", "\033[1m",
                                        "\033[2m",    "\033[1;36m", "\033[0m"};
    const struct palette *colors = has_color ? &ansi : &none;
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fprintf(out, "%sshmemu: %s[%s]:%s %s%s%s\n",
            finding->is_error ? colors->error : colors->warning,
            finding->is_error ? "error" : "warning", finding_kind_name(finding->kind),
            colors->plain, colors->strong, finding->headline, colors->plain);
    bool lacks_lines = print_sites(out, finding, colors);
    print_indented(out, "  ", finding->details);
    if (lacks_lines)
        fputs("  compile with -g to see files and lines\n", out);
    if (finding->help)
        fprintf(out, "  %shelp:%s %s\n", colors->help, colors->plain, finding->help);
    return text_end(&stream);
}
