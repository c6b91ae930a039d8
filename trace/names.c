#include "trace/names.h"

#include "core/memory.h"
#include "core/symbols/symbols.h"
#include "trace/touched.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

static char *line_of(const void *return_address)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    symbols_print_line(out, return_address);
    fclose(out);
    return text;
}

/* Unrolling and inlining give one line many addresses, so the key is made of the names. */
static char *site_key(const char *routine, const struct location *location)
{
    if (location->path)
        return format_text("%s %d %s", routine, location->line, location->path);
    return format_text("%s +%zu %s", routine, location->module_offset, location->module);
}

struct site *names_site(struct profile *profile, struct call call)
{
    const struct location *location = symbols_locate(call.return_address);
    const char *routine = call.routine ? call.routine : "";
    char *key = site_key(routine, location);
    struct site *site;
    HASH_FIND_STR(profile->sites, key, site);
    if (site) {
        free(key);
        return site;
    }
    site = allocate(1, sizeof *site);
    *site = (struct site){.key = key,
                          .routine = routine,
                          .line = line_of(call.return_address),
                          .path = location->path,
                          .line_number = location->line,
                          .function = location->function,
                          .text = location_source_text(location)};
    HASH_ADD_KEYPTR(hh, profile->sites, key, strlen(key), site);
    return site;
}

char *names_assigned_in(const char *line, const char *routine)
{
    /* A name with its members and subscripts, or a pointer to an array; then "=" and any cast. */
    static const char assignment[] = "(([[:alnum:]_.]|->|\\[[^]]*\\])+)(\\)(\\[[^]]*\\])+)?"
                                     "[[:space:]]*=[[:space:]]*(\\([^;=]*\\)[[:space:]]*)?$";
    const char *call = strstr(line, routine);
    regex_t pattern;
    if (!call || strstr(call + 1, routine) || regcomp(&pattern, assignment, REG_EXTENDED) != 0)
        return NULL;
    char *before = format_text("%.*s", (int)(call - line), line), *name = NULL;
    regmatch_t parts[2];
    if (regexec(&pattern, before, COUNT_OF(parts), parts, 0) == 0)
        name = format_text("%.*s", parts[1].rm_eo - parts[1].rm_so, before + parts[1].rm_so);
    regfree(&pattern);
    free(before);
    return name;
}

/* The subscripts of the last byte, as in "grid[3][4], byte 3", give the array's extents. */
static void find_steps(struct named_object *named, const struct variable *variable)
{
    char *last = NULL;
    FILE *out = open_memstream(&last, &(size_t){0});
    variable_print_element(out, variable, variable->size - 1);
    fclose(out);
    size_t step = variable->size;
    for (char *next = last + strlen(variable->name);
         *next == '[' && named->dimensions < MOST_DIMENSIONS; next++) {
        step /= strtoul(next + 1, &next, 10) + 1;
        named->steps[named->dimensions++] = step;
    }
    free(last);
}

static struct named_object named_variable(const struct variable *variable)
{
    struct named_object named = {
        .name = format_text("%s", variable->name),
        .origin = variable->file ? format_text("declared at %s:%d", variable->file, variable->line)
                                 : format_text("a global variable"),
        .size = variable->size,
    };
    find_steps(&named, variable);
    return named;
}

static struct named_object named_block(const struct touched *block)
{
    struct call call = block->allocated_by;
    char *line = line_of(call.return_address);
    char *text = location_source_text(symbols_locate(call.return_address));
    char *name = text ? names_assigned_in(text, call.routine) : NULL;
    struct named_object named = {.name = name ? name : format_text("block from %s", line),
                                 .origin = format_text("%s at %s", call.routine, line),
                                 .size = block->size};
    free(text);
    free(line);
    return named;
}

struct named_object names_object(size_t number)
{
    if (!number)
        return (struct named_object){
            .name = format_text("(others)"),
            .origin = format_text("without a symbol, or past the first %d", OBJECT_LIMIT)};
    const struct touched *object = touched_numbered(number);
    return object->variable ? named_variable(object->variable) : named_block(object);
}
