#include "core/output/lines.h"

#include "core/memory.h"
#include "core/options/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_LINES_SHOWN = 8, WIDEST_LINE_SHOWN = 160 };

static void add_line(struct lines *lines, struct line line)
{
    if ((lines->count & (lines->count - 1)) == 0) /* the room doubles at each power of two */
        lines->items = reallocate(lines->items, 2 * lines->count + 1, sizeof line);
    line.size -= line.size && line.text[line.size - 1] == '\r';
    lines->items[lines->count++] = line;
}

static int compare_numbers(size_t one, size_t other)
{
    return (one > other) - (one < other);
}

static int by_pe_and_number(const void *left, const void *right)
{
    const struct line *one = left, *other = right;
    return one->pe != other->pe ? one->pe - other->pe : compare_numbers(one->number, other->number);
}

static void sort_by_pe(struct lines *lines)
{
    if (lines->count)
        qsort(lines->items, lines->count, sizeof *lines->items, by_pe_and_number);
    for (size_t index = lines->count; index--;) {
        struct line *line = &lines->items[index];
        bool is_last = index + 1 == lines->count || line[1].pe != line->pe;
        line->is_optional = !line->size && (is_last || line[1].is_optional);
    }
}

/* Each PE's bytes get a stretch of the storage, in which its present line grows. */
struct lines lines_of_transcript(const struct transcript *transcript)
{
    int npes = transcript_npes(transcript);
    struct line *open = allocate((size_t)npes, sizeof *open);
    struct passage passage;
    size_t total = 0;
    for (size_t cursor = 0; transcript_next(transcript, &cursor, &passage); total += passage.size)
        open[passage.pe].size += passage.size;
    struct lines lines = {.storage = allocate(total + 1, 1)};
    for (int pe = npes; pe--;) {
        total -= open[pe].size;
        open[pe] = (struct line){.text = lines.storage + total, .pe = pe, .number = 1};
    }
    for (size_t cursor = 0; transcript_next(transcript, &cursor, &passage);) {
        struct line *line = &open[passage.pe];
        line->thread = passage.thread;
        for (size_t index = 0; index < passage.size; index++) {
            if (passage.bytes[index] != '\n') {
                ((char *)line->text)[line->size++] = passage.bytes[index];
                continue;
            }
            add_line(&lines, *line);
            line->text += line->size;
            line->size = 0;
            line->number++;
        }
    }
    for (int pe = 0; pe < npes; pe++)
        if (open[pe].size)
            add_line(&lines, open[pe]);
    free(open);
    sort_by_pe(&lines);
    return lines;
}

struct lines lines_of_text(const char *text)
{
    struct lines lines = {0};
    while (*text) {
        size_t size = strcspn(text, "\n");
        add_line(&lines, (struct line){text, size, ANY_PE, .number = lines.count + 1});
        text += size + (text[size] == '\n');
    }
    sort_by_pe(&lines);
    return lines;
}

/* An editor may have taken the space from a tag with nothing after it. */
static bool remove_tag(struct line *line)
{
    static const char opening[] = "[PE ";
    size_t at = strlen(opening);
    if (line->size <= at || memcmp(line->text, opening, at) != 0 ||
        !isdigit((unsigned char)line->text[at]))
        return false;
    int pe = 0;
    for (; at < line->size && isdigit((unsigned char)line->text[at]) && pe < MAX_PES; at++)
        pe = 10 * pe + (line->text[at] - '0');
    if (at == line->size || line->text[at++] != ']' || (at < line->size && line->text[at++] != ' '))
        return false;
    *line = (struct line){line->text + at, line->size - at, pe, .number = line->number};
    return true;
}

bool lines_remove_tags(struct lines *lines)
{
    size_t count = 0;
    for (; count < lines->count && !lines->items[count].is_optional; count++) {
        struct line copy = lines->items[count];
        if (!remove_tag(&copy))
            return false;
    }
    lines->count = count;
    for (size_t index = 0; index < count; index++)
        remove_tag(&lines->items[index]);
    sort_by_pe(lines);
    return count;
}

void lines_free(struct lines *lines)
{
    free(lines->items);
    free(lines->storage);
    *lines = (struct lines){0};
}

struct comparison {
    const struct lines *first, *second;
    const struct line **first_by_text, **second_by_text;
    bool knows_pes;
    FILE *out;
    const char *indentation;
};

static int compare_texts(const struct line *one, const struct line *other, bool knows_pes)
{
    if (knows_pes && one->pe != other->pe)
        return one->pe - other->pe;
    return one->size != other->size ? compare_numbers(one->size, other->size)
                                    : memcmp(one->text, other->text, one->size);
}

static int by_text(const void *left, const void *right, void *knows_pes)
{
    const struct line *one = *(const struct line *const *)left;
    const struct line *other = *(const struct line *const *)right;
    int order = compare_texts(one, other, *(bool *)knows_pes);
    order = order ? order : one->is_optional - other->is_optional;
    return order ? order : (one > other) - (one < other);
}

static int by_writer(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct line *one = *(const struct line *const *)left;
    const struct line *other = *(const struct line *const *)right;
    return one->pe == other->pe && one->thread != other->thread
               ? compare_numbers(one->thread, other->thread)
               : by_pe_and_number(one, other);
}

static const struct line **sorted(const struct lines *lines,
                                  int (*compare)(const void *, const void *, void *),
                                  bool knows_pes)
{
    const struct line **order = allocate(lines->count + 1, sizeof(struct line *));
    for (size_t index = 0; index < lines->count; index++)
        order[index] = &lines->items[index];
    qsort_r(order, lines->count, sizeof(struct line *), compare, &knows_pes);
    return order;
}

/* What a terminal would hide or obey is spelled out, a space at the end too. */
static void print_text(FILE *out, const struct line *line, size_t start)
{
    size_t end = MIN(line->size, start + WIDEST_LINE_SHOWN);
    fputs(start ? "..." : "", out);
    for (size_t at = start; at < end; at++) {
        unsigned char byte = (unsigned char)line->text[at];
        if (byte == '\t')
            fputs("\\t", out);
        else if (byte < ' ' || byte == 0x7f || (byte == ' ' && at + 1 == line->size))
            fprintf(out, "\\x%02x", byte);
        else
            fputc(byte, out);
    }
    fputs(end < line->size ? "..." : "", out);
}

/* A long line is shown from a little before the place where it leaves its counterpart. */
static void print_line(const struct comparison *comparison, char mark, const struct line *line,
                       const struct line *counterpart)
{
    size_t same = 0;
    while (counterpart && same < MIN(line->size, counterpart->size) &&
           line->text[same] == counterpart->text[same])
        same++;
    FILE *out = comparison->out;
    fprintf(out, "%s%c", comparison->indentation, mark);
    print_text(out, line, same < WIDEST_LINE_SHOWN ? 0 : same - WIDEST_LINE_SHOWN / 2);
    if (line->pe == ANY_PE)
        fprintf(out, "    (line %zu)\n", line->number);
    else
        fprintf(out, "    (PE %d, line %zu)\n", line->pe, line->number);
}

struct surplus {
    const struct line *earliest[MOST_LINES_SHOWN];
    size_t count;
};

static void add_surplus(struct surplus *surplus, const struct line *line)
{
    if (line->is_optional)
        return;
    size_t place = MIN(surplus->count, MOST_LINES_SHOWN);
    for (; place && surplus->earliest[place - 1] > line; place--)
        if (place < MOST_LINES_SHOWN)
            surplus->earliest[place] = surplus->earliest[place - 1];
    if (place < MOST_LINES_SHOWN)
        surplus->earliest[place] = line;
    surplus->count++;
}

static void print_surplus(const struct comparison *comparison, char mark,
                          const struct surplus *surplus, const struct surplus *others)
{
    for (size_t index = 0; index < MIN(surplus->count, MOST_LINES_SHOWN); index++)
        print_line(comparison, mark, surplus->earliest[index], others->earliest[index]);
    if (surplus->count > MOST_LINES_SHOWN)
        fprintf(comparison->out, "%s%c... and %zu more\n", comparison->indentation, mark,
                surplus->count - MOST_LINES_SHOWN);
}

static bool differ_in_lines(const struct comparison *comparison)
{
    struct surplus missing = {0}, extra = {0};
    const struct line **first = comparison->first_by_text, **second = comparison->second_by_text;
    while (*first || *second) {
        int order = !*first    ? 1
                    : !*second ? -1
                               : compare_texts(*first, *second, comparison->knows_pes);
        if (order < 0)
            add_surplus(&missing, *first);
        if (order > 0)
            add_surplus(&extra, *second);
        first += order <= 0;
        second += order >= 0;
    }
    if (comparison->out) {
        print_surplus(comparison, '-', &missing, &extra);
        print_surplus(comparison, '+', &extra, &missing);
    }
    return missing.count || extra.count;
}

/* The first's earliest such line from that one on, or NULL. */
static const struct line *find_from(const struct comparison *comparison, const struct line *from,
                                    const struct line *wanted)
{
    size_t low = 0, high = comparison->first->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct line *line = comparison->first_by_text[middle];
        int order = compare_texts(line, wanted, comparison->knows_pes);
        if (order < 0 || (order == 0 && line < from && !line->is_optional))
            low = middle + 1;
        else
            high = middle;
    }
    const struct line *found = comparison->first_by_text[low];
    return found && !compare_texts(found, wanted, comparison->knows_pes) ? found : NULL;
}

static void print_disorder(const struct comparison *comparison, const struct line *earlier,
                           const struct line *later, const struct line *earlier_in_first)
{
    fprintf(comparison->out, "%sPE %d prints these in another order:\n", comparison->indentation,
            later->pe);
    print_line(comparison, '-', find_from(comparison, comparison->first->items, later), NULL);
    print_line(comparison, '-', earlier_in_first, NULL);
    print_line(comparison, '+', earlier, NULL);
    print_line(comparison, '+', later, NULL);
}

static bool differ_in_order(const struct comparison *comparison)
{
    const struct line **lines = sorted(comparison->second, by_writer, true), **at = lines;
    for (const struct line *found = NULL; *at; at++) {
        if ((*at)->is_optional)
            continue;
        bool follows = found && at[-1]->pe == (*at)->pe && at[-1]->thread == (*at)->thread;
        const struct line *next =
            find_from(comparison, follows ? found + 1 : comparison->first->items, *at);
        if (!next) {
            if (comparison->out && follows)
                print_disorder(comparison, at[-1], *at, found);
            break;
        }
        found = next;
    }
    bool differs = *at;
    free(lines);
    return differs;
}

bool lines_differ(const struct lines *first, const struct lines *second, FILE *out,
                  const char *indentation)
{
    bool knows_pes = first->count && first->items->pe != ANY_PE;
    struct comparison comparison = {.first = first,
                                    .second = second,
                                    .first_by_text = sorted(first, by_text, knows_pes),
                                    .second_by_text = sorted(second, by_text, knows_pes),
                                    .knows_pes = knows_pes,
                                    .out = out,
                                    .indentation = indentation};
    bool differs = differ_in_lines(&comparison) || differ_in_order(&comparison);
    free(comparison.first_by_text);
    free(comparison.second_by_text);
    return differs;
}
