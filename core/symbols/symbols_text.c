/* Locations and objects, as messages give them. */
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/memory.h"
#include "core/symbols/errand.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_SOURCE_TEXT = 200 };

void symbols_print_line(FILE *out, const void *return_address)
{
    const struct location *location = symbols_locate(return_address);
    if (location->file)
        fprintf(out, "%s:%d", location->file, location->line);
    else if (location->function)
        fprintf(out, "%s+%#zx", location->function, location->function_offset);
    else
        location_print(out, location);
}

void location_print(FILE *out, const struct location *location)
{
    if (!location->is_users && location->function) {
        fprintf(out, "%s() in %s", location->function, location->module);
        return;
    }
    if (location->file)
        fprintf(out, "%s:%d", location->file, location->line);
    else if (location->is_in_script)
        fputs(location->module, out);
    else if (location->module)
        fprintf(out, "%s+%#zx", location->module, location->module_offset);
    else
        fputs("an unknown place", out);
    if (location->function)
        fprintf(out, " in %s%s", location->function, *location->function == '<' ? "" : "()");
    if (location->function && !location->file)
        fprintf(out, "+%#zx", location->function_offset);
}

/* Only from a regular file: a program compiled from /dev/stdin must not have its input eaten. */
static char *read_line(const char *path, int number)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || strncmp(path, "/dev/std", 8) == 0)
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (number > 0 && getline(&line, &capacity, file) >= 0)
        number--;
    fclose(file);
    if (number == 0)
        return line;
    free(line);
    return NULL;
}

/* Of the UTF-8 sequence that begins here, or 0 if none does. */
static size_t sequence_length(const unsigned char *text)
{
    size_t length = *text < 0x80 ? 1 : *text < 0xc2 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    for (size_t index = 1; index < length; index++)
        if ((text[index] & 0xc0) != 0x80)
            return 0;
    return *text > 0xf4 ? 0 : length;
}

/* Control characters become spaces, and bytes that are not UTF-8 are taken for Latin-1. */
static char *make_printable(const char *line)
{
    char *text = allocate(LONGEST_SOURCE_TEXT + sizeof "1234...", 1);
    size_t used = 0;
    const unsigned char *next = (const unsigned char *)line + strspn(line, " \t");
    while (*next && used < LONGEST_SOURCE_TEXT) {
        size_t length = sequence_length(next);
        if (*next < ' ' || *next == 0x7f || (!length && *next < 0xa0)) {
            text[used++] = ' ';
        } else if (!length) {
            text[used++] = (char)(0xc0 | *next >> 6);
            text[used++] = (char)(0x80 | (*next & 0x3f));
        } else {
            memcpy(text + used, next, length);
            used += length;
        }
        next += length ? length : 1;
    }
    while (used && text[used - 1] == ' ')
        text[--used] = '\0';
    if (*next)
        memcpy(text + used, "...", sizeof "...");
    return text;
}

struct source_line {
    const struct location *location;
    char *text;
};

static void fetch_line(void *argument)
{
    struct source_line *line = argument;
    line->text = read_line(line->location->path, line->location->line);
}

char *location_source_text(const struct location *location)
{
    struct source_line line = {location, NULL};
    if (location->file)
        run_errand(fetch_line, &line);
    char *text = line.text ? make_printable(line.text) : NULL;
    free(line.text);
    return text;
}

void symbols_print_object(FILE *out, const void *address)
{
    struct place place = place_of(address);
    struct heap_block block;
    if (place.area == PLACE_HEAP && partitions.allocator &&
        heap_find(partitions.allocator, place.offset, &block)) {
        fputs(block.is_freed ? "the freed block from " : "the block from ", out);
        symbols_print_line(out, block.allocated_by.return_address);
        if (place.offset != block.offset)
            fprintf(out, ", byte %zu", place.offset - block.offset);
        return;
    }
    size_t byte;
    const struct variable *variable = symbols_variable_of(address, &byte);
    if (variable)
        variable_print_element(out, variable, byte);
    else if (place.area == PLACE_HEAP)
        fprintf(out, "byte %zu of the symmetric heap", place.offset);
    else if (place.area == PLACE_IMAGE)
        fprintf(out, "the global at offset %#zx", place.offset);
    else
        fprintf(out, "%p", address);
}
