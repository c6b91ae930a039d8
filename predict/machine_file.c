#include "predict/machine_file.h"

#include "core/memory.h"
#include "core/options/units.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *parse_name(const char *text, void *field)
{
    _Static_assert(LONGEST_MACHINE_NAME == 80, "the message names the limit");
    if (!*text || strlen(text) > LONGEST_MACHINE_NAME)
        return "a name of 1 to 80 bytes";
    memcpy(field, text, strlen(text) + 1);
    return NULL;
}

static const char *parse_yes_or_no(const char *text, void *field)
{
    return parse_switch(text, field) ? "yes or no" : NULL;
}

enum key_id { KEY_LATENCY, KEY_BANDWIDTH, KEY_TWO_WAY, KEY_SEND, KEY_RECEIVE, KEY_COUNT = 15 };

#define OF_LINK(name) offsetof(struct link, name), true
#define OF_MACHINE(name) offsetof(struct machine, name), false

static const struct key {
    const char *name;
    value_parser *parse;
    size_t offset;
    bool is_of_link;
} keys[KEY_COUNT] = {
    [KEY_LATENCY] = {"latency", parse_duration, OF_LINK(latency)},
    [KEY_BANDWIDTH] = {"bandwidth", parse_bandwidth, OF_LINK(bandwidth)},
    [KEY_TWO_WAY] = {"two way bandwidth", parse_bandwidth, OF_LINK(two_way_bandwidth)},
    [KEY_SEND] = {"send overhead", parse_duration, OF_LINK(send_overhead)},
    [KEY_RECEIVE] = {"receive overhead", parse_duration, OF_LINK(receive_overhead)},
    {"gap", parse_duration, OF_LINK(gap)},
    {"atomic time", parse_duration, OF_LINK(atomic_time)},
    {"eager limit", parse_byte_count, OF_LINK(eager_limit)},
    {"overlap", parse_yes_or_no, OF_LINK(overlaps)},
    {"name", parse_name, OF_MACHINE(name)},
    {"cores per node", parse_pe_count, OF_MACHINE(cores_per_node)},
    {"cpu speed", parse_factor, OF_MACHINE(cpu_speed)},
    {"test time", parse_duration, OF_MACHINE(test_time)},
    {"block time", parse_duration, OF_MACHINE(block_time)},
    {"reduction rate", parse_bandwidth, OF_MACHINE(reduction_rate)},
};

static const char *const section_names[DISTANCES] = {"within a node", "between nodes"};

/* Round figures of the usual order, and no measurements. */
static const struct machine defaults = {
    .cores_per_node = 1,
    .cpu_speed = 1,
    .test_time = 50,
    .block_time = 2,
    .reduction_rate = 5,
    .links = {[WITHIN_NODE] = {.latency = 550,
                               .bandwidth = 10,
                               .send_overhead = 50,
                               .receive_overhead = 50,
                               .atomic_time = 50,
                               .eager_limit = 16384,
                               .overlaps = true},
              [BETWEEN_NODES] = {.send_overhead = 150,
                                 .receive_overhead = 150,
                                 .atomic_time = 100,
                                 .eager_limit = 16384,
                                 .overlaps = true}},
};

struct parser {
    const char *path;
    int line, mistakes;
    enum distance section;
    int given_at[DISTANCES][KEY_COUNT]; /* a line, or 0 */
    struct machine *machine;
};

/* Line 0 stands for the whole file. */
static PRINTF_LIKE(3, 4) void complain(struct parser *parser, int line, const char *format, ...)
{
    enum { MOST_MISTAKES_NAMED = 10 };
    if (++parser->mistakes > MOST_MISTAKES_NAMED)
        return;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (line)
        fprintf(stderr, "shmemu: %s:%d: %s\n", parser->path, line, text);
    else
        fprintf(stderr, "shmemu: %s: %s\n", parser->path, text);
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t\r");
    for (char *end = text + strlen(text); end > text && strchr(" \t\r", end[-1]);)
        *--end = '\0';
    return text;
}

/* "Send_Overhead" becomes "send overhead". */
static char *as_words(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++)
        if (!strchr(" \t_-", *in))
            *out++ = (char)tolower((unsigned char)*in);
        else if (out > text && out[-1] != ' ')
            *out++ = ' ';
    *out = '\0';
    return trimmed(text);
}

static void read_section(struct parser *parser, char *text)
{
    text[strcspn(text, "]")] = '\0';
    const char *name = as_words(text);
    if (strcmp(name, section_names[BETWEEN_NODES]) == 0)
        parser->section = BETWEEN_NODES;
    else if (strcmp(name, section_names[WITHIN_NODE]) == 0 || strcmp(name, "within node") == 0)
        parser->section = WITHIN_NODE;
    else
        complain(parser, parser->line, "the section is [%.60s], but must be [%s] or [%s]", name,
                 section_names[BETWEEN_NODES], section_names[WITHIN_NODE]);
}

static bool read_value(struct parser *parser, const char *name, value_parser *parse,
                       const char *text, void *field)
{
    const char *expected = parse(text, field);
    if (expected)
        complain(parser, parser->line, "%.60s is \"%.100s\", but must be %s", name, text, expected);
    return !expected;
}

static void read_measured_size(struct parser *parser, const char *size, const char *time)
{
    struct link *link = &parser->machine->links[parser->section];
    struct measured_size measured;
    if (!read_value(parser, "the size", parse_byte_count, size, &measured.bytes) ||
        !read_value(parser, "the time", parse_duration, time, &measured.time))
        return;
    if (link->size_count == MOST_MEASURED_SIZES)
        complain(parser, parser->line, "a section has times for more than the limit of %d sizes",
                 MOST_MEASURED_SIZES);
    else if (measured.bytes <= (link->size_count ? link->sizes[link->size_count - 1].bytes : 0))
        complain(parser, parser->line, "sizes must be above 0, and each larger than the last");
    else
        link->sizes[link->size_count++] = measured;
}

static void reject_key(struct parser *parser, const char *name)
{
    char *known = format_text("time for SIZE");
    for (const struct key *key = keys + KEY_COUNT; key-- > keys;) {
        char *longer = format_text("%s, %s", key->name, known);
        free(known);
        known = longer;
    }
    complain(parser, parser->line, "there is no setting \"%.60s\"\n  help: the settings are %s",
             name, known);
    free(known);
}

static void read_setting(struct parser *parser, const char *name, const char *value)
{
    static const char measured[] = "time for ";
    const struct key *key = keys;
    while (key < keys + KEY_COUNT && strcmp(key->name, name) != 0)
        key++;
    if (strncmp(name, measured, strlen(measured)) == 0) {
        read_measured_size(parser, name + strlen(measured), value);
    } else if (key == keys + KEY_COUNT) {
        reject_key(parser, name);
    } else {
        int *given_at = &parser->given_at[key->is_of_link ? parser->section : 0][key - keys];
        void *owner =
            key->is_of_link ? (void *)&parser->machine->links[parser->section] : parser->machine;
        if (*given_at)
            complain(parser, parser->line, "%s is set already, on line %d", name, *given_at);
        else
            read_value(parser, name, key->parse, value, (char *)owner + key->offset);
        *given_at = parser->line;
    }
}

static void read_line(struct parser *parser, char *line)
{
    line[strcspn(line, "#")] = '\0';
    line = trimmed(line);
    char *separator = strpbrk(line, "=:");
    if (*line == '[') {
        read_section(parser, line + 1);
    } else if (separator) {
        *separator = '\0';
        read_setting(parser, as_words(line), trimmed(separator + 1));
    } else if (*line) {
        complain(parser, parser->line,
                 "the line is \"%.100s\", but must be a setting, as in \"latency = 2 us\"", line);
    }
}

void link_set_latency(struct link *link, double latency)
{
    double overheads = link->send_overhead + link->receive_overhead;
    link->latency = latency;
    if (overheads > latency) {
        link->send_overhead *= latency / overheads;
        link->receive_overhead = latency - link->send_overhead;
    }
}

static void finish_link(struct parser *parser, enum distance distance)
{
    struct link *link = &parser->machine->links[distance];
    const int *given_at = parser->given_at[distance];
    for (enum key_id key = KEY_LATENCY; distance == BETWEEN_NODES && key <= KEY_BANDWIDTH; key++)
        if (!given_at[key])
            complain(parser, 0, "the %s between nodes is missing", keys[key].name);
    if (parser->mistakes)
        return;
    if ((given_at[KEY_SEND] ? link->send_overhead : 0) +
            (given_at[KEY_RECEIVE] ? link->receive_overhead : 0) >
        link->latency)
        complain(
            parser, MAX(given_at[KEY_SEND], given_at[KEY_RECEIVE]),
            "the overheads are part of the latency, so together they must not exceed its %g us",
            link->latency / 1000);
    link_set_latency(link, link->latency);
    if (!given_at[KEY_TWO_WAY])
        link->two_way_bandwidth = 2 * link->bandwidth;
    if (link->two_way_bandwidth < link->bandwidth || link->two_way_bandwidth > 2 * link->bandwidth)
        complain(parser, given_at[KEY_TWO_WAY],
                 "two way bandwidth is the sum of both ways, so it must be from %g to %g GB/s",
                 link->bandwidth, 2 * link->bandwidth);
    /* The file has one-way times, with the latency and any handshake in them. */
    for (struct measured_size *size = link->sizes; size < link->sizes + link->size_count; size++)
        size->time = MAX(0, size->time - link->latency * (size->bytes > link->eager_limit ? 3 : 1));
}

bool machine_parse(const char *text, const char *path, struct machine *machine)
{
    struct parser parser = {path, .section = BETWEEN_NODES, .machine = machine};
    *machine = defaults;
    char *copy = format_text("%s", text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        parser.line++;
        read_line(&parser, line);
    }
    free(copy);
    if (!parser.mistakes) {
        finish_link(&parser, BETWEEN_NODES);
        finish_link(&parser, WITHIN_NODE);
    }
    return !parser.mistakes;
}
