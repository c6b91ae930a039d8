#include "core/findings/finding_text.h"

#include "core/findings/finding_stream.h"
#include "core/memory.h"
#include "core/output/pe_list.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* A line with more different notes than this is one group, with a few of them as examples. */
enum { MOST_NOTES_AT_A_LINE = 8, EXAMPLES = 4 };

struct palette {
    const char *error, *warning, *strong, *faint, *help, *plain;
};

/* The sites that are printed as one. */
struct site_group {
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

static struct site_group *group_for(struct site_group **groups, const struct location *location,
                                    const char *note)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (const struct location *at = location; at; at = at->inlined_into)
        location_print(out, at);
    fprintf(out, "\n%s\n%s", location->path ? location->path : "", note ? note : "");
    char *key = text_end(&stream);

    struct site_group *group;
    HASH_FIND_STR(*groups, key, group);
    if (group) {
        free(key);
        return group;
    }
    group = allocate(1, sizeof *group);
    *group = (struct site_group){
        .key = key, .location = location, .note = note ? format_text("%s", note) : NULL};
    HASH_ADD_STR(*groups, key, group);
    return group;
}

static void add_pe(struct site_group *group, int pe)
{
    group->pes = reallocate(group->pes, group->pe_count + 1, sizeof *group->pes);
    group->pes[group->pe_count++] = pe;
}

static void discard(struct site_group **groups, struct site_group *group)
{
    HASH_DEL(*groups, group);
    free(group->key);
    free(group->note);
    free(group->pes);
    free(group);
}

/* The next group that differs from this one in its note alone. */
static struct site_group *next_variant(const struct site_group *group)
{
    size_t length = strlen(group->key) - (group->note ? strlen(group->note) : 0);
    struct site_group *other = group->hh.next;
    while (other && !(group->note && other->note && strncmp(group->key, other->key, length) == 0))
        other = other->hh.next;
    return other;
}

static bool has_too_many_variants(const struct site_group *group)
{
    for (int count = 0; group && count < MOST_NOTES_AT_A_LINE; count++)
        group = next_variant(group);
    return group;
}

static char *examples_from(struct site_group *group)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fputs("the values differ between PEs; for example", out);
    for (int count = 0; count < EXAMPLES; count++, group = next_variant(group)) {
        fputc('\n', out);
        print_pe_list(out, group->pes, group->pe_count);
        fprintf(out, ": %s", group->note);
    }
    return text_end(&stream);
}

static void absorb_variants(struct site_group **groups, struct site_group *first)
{
    char *examples = examples_from(first);
    for (struct site_group *variant = next_variant(first), *next; variant; variant = next) {
        next = next_variant(variant);
        for (size_t index = 0; index < variant->pe_count; index++)
            add_pe(first, variant->pes[index]);
        discard(groups, variant);
    }
    free(first->note);
    first->note = examples;
}

static struct site_group *group_sites(const struct finding *finding)
{
    struct site_group *groups = NULL;
    for (size_t index = 0; index < finding->site_count; index++) {
        const struct finding_site *site = &finding->sites[index];
        add_pe(group_for(&groups, symbols_locate(site->call.return_address), site->note), site->pe);
    }
    for (struct site_group *group = groups; group; group = group->hh.next)
        if (has_too_many_variants(group))
            absorb_variants(&groups, group);
    return groups;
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
static void print_group(FILE *out, struct site_group *group, bool shows_source,
                        const struct palette *colors)
{
    fprintf(out, "  %s", colors->strong);
    if (group->pes[0] < 0)
        fputs("a thread of no PE", out);
    else
        print_pe_list(out, group->pes, group->pe_count);
    if (group->location->module) {
        fputs(" at ", out);
        location_print(out, group->location);
    }
    fputs(colors->plain, out);
    const char *rest = group->note ? strchrnul(group->note, '\n') : "";
    if (group->note)
        fprintf(out, ": %.*s", (int)(rest - group->note), group->note);
    fputc('\n', out);
    if (shows_source)
        print_source(out, group->location, colors);
    print_indented(out, "    ", rest + (*rest == '\n'));
}

/* Returns whether a place in the program has no line. */
static bool print_sites(FILE *out, const struct finding *finding, const struct palette *colors)
{
    bool lacks_lines = false;
    struct site_group *groups = group_sites(finding), *group, *next;
    HASH_ITER(hh, groups, group, next) {
        bool is_repeated =
            next && is_same_line(group->location, next->location) && !group->location->inlined_into;
        print_group(out, group, !is_repeated, colors);
        lacks_lines |=
            group->location->is_users && !group->location->file && !group->location->is_in_script;
        discard(&groups, group);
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
