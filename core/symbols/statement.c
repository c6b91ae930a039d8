#include "core/symbols/statement.h"

#include "core/memory.h"
#include "core/symbols/errand.h"
#include "core/symbols/fortran_arguments.h"
#include "core/symbols/fortran_source.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 8 };

struct reading {
    const struct location *location;
    bool takes_body;
    char *text;
};

/* How much of the line belongs to the statement. The depth is that of its open brackets. */
static size_t length_within(const char *line, bool takes_body, int *depth)
{
    size_t length = 0;
    for (; line[length] && (line[length] != ';' || *depth > 0); length++) {
        if (takes_body)
            *depth += !!strchr("({", line[length]) - !!strchr(")}", line[length]);
        if (takes_body && line[length] == '}' && *depth <= 0)
            break;
    }
    return length;
}

static void append_statement(void *argument)
{
    struct reading *reading = argument;
    FILE *source = fopen(reading->location->path, "re");
    if (!source)
        return;
    char *line = NULL;
    size_t room = 0;
    int first = reading->location->line, depth = 0;
    for (int number = 1; number < first + MOST_LINES && getline(&line, &room, source) > 0;
         number++) {
        if (number < first)
            continue;
        size_t length = length_within(line, reading->takes_body, &depth);
        char *longer = format_text("%s %.*s", reading->text, (int)length, line);
        free(reading->text);
        reading->text = longer;
        if (line[length])
            break;
    }
    free(line);
    fclose(source);
}

static void append_fortran_statement(void *argument)
{
    struct reading *reading = argument;
    struct fortran_statement statement = {.path = reading->location->path,
                                          .line = reading->location->line};
    read_fortran_statement(&statement);
    if (!statement.text)
        return;
    char *longer = format_text("%s %s", reading->text, statement.text);
    free(reading->text);
    free(statement.text);
    reading->text = longer;
}

void move_to_statement_start(struct location *location)
{
    for (; location; location = location->inlined_into) {
        if (!location->is_users || !is_fortran_source(location->path))
            continue;
        struct fortran_statement statement = {.path = location->path, .line = location->line};
        run_errand(read_fortran_statement, &statement);
        location->line = statement.line;
        free(statement.text);
    }
}

static char *read_text(const struct location *location, bool takes_body)
{
    struct reading reading = {location, takes_body, format_text("%s", "")};
    for (; reading.location; reading.location = reading.location->inlined_into)
        if (reading.location->path && reading.location->is_users)
            run_errand(is_fortran_source(reading.location->path) ? append_fortran_statement
                                                                 : append_statement,
                       &reading);
    return reading.text;
}

char *statement_text(const struct location *location)
{
    return read_text(location, false);
}

bool statement_loops_over(const struct location *location, const char *name)
{
    char *text = read_text(location, true);
    bool is_found = (statement_names(text, "while") || statement_names(text, "for")) &&
                    statement_names(text, name) && !statement_names(text, "if");
    free(text);
    return is_found;
}

static bool is_in_name(char character)
{
    return character == '_' || isalnum((unsigned char)character);
}

bool statement_names(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; length && (at = strstr(at, name)); at += length)
        if (!is_in_name(at[length]) &&
            (at == text || (!is_in_name(at[-1]) && at[-1] != '.' && at[-1] != '>')))
            return true;
    return false;
}

struct excerpt {
    const struct location *location;
    char *text;
    size_t line_start, line_end; /* of the location's line */
};

/* The lines around the location. A comment that ends the line before it is left out. */
static void read_excerpt(void *argument)
{
    struct excerpt *excerpt = argument;
    FILE *source = fopen(excerpt->location->path, "re");
    if (!source)
        return;
    char *line = NULL;
    size_t room = 0;
    int own = excerpt->location->line;
    for (int number = 1; number < own + MOST_LINES && getline(&line, &room, source) > 0; number++) {
        if (number < own - 1)
            continue;
        size_t length = 0;
        while (line[length] &&
               (number >= own || line[length] != '/' || !strchr("/*", line[length + 1])))
            length++;
        char *longer = format_text("%s%.*s", excerpt->text, (int)length, line);
        if (number == own) {
            excerpt->line_start = strlen(excerpt->text);
            excerpt->line_end = strlen(longer);
        }
        free(excerpt->text);
        excerpt->text = longer;
    }
    free(line);
    fclose(source);
}

/* What follows the arguments that begin here, or "". */
static const char *past_arguments(const char *at)
{
    int depth = 0;
    while (*at && (*at != ')' || depth > 1)) {
        depth += (*at == '(') - (*at == ')');
        at++;
    }
    return *at ? at + 1 + strspn(at + 1, " \t\r\n") : at;
}

static bool ends_with(const char *text, const char *end, const char *last)
{
    return (size_t)(end - text) >= strlen(last) &&
           strncmp(end - strlen(last), last, strlen(last)) == 0;
}

/* Whether a statement may begin at the end of the text. */
static bool ends_statement(const char *text, const char *end)
{
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    return end == text || (!strchr("=?:,(|&+!", end[-1]) && !ends_with(text, end, "return") &&
                           !ends_with(text, end, "(void)"));
}

enum result_use statement_use_of_result(const struct location *location, const char *routine)
{
    if (location->is_in_script) /* the bindings raise an exception */
        return RESULT_IS_USED;
    if (is_fortran_source(location->path))
        return fortran_error_is_seen(location, routine) ? RESULT_IS_USED : RESULT_USE_IS_UNKNOWN;
    struct excerpt excerpt = {location, format_text("%s", ""), 0, 0};
    if (location->path && location->is_users)
        run_errand(read_excerpt, &excerpt);
    const char *text = excerpt.text, *end = text + excerpt.line_end;
    enum result_use use = RESULT_USE_IS_UNKNOWN;
    for (const char *at = text + excerpt.line_start; (at = strstr(at, routine)) && at < end; at++) {
        if (is_in_name(at[strlen(routine)]) || (at > text && is_in_name(at[-1])) ||
            ends_with(text, at, "call ") || ends_with(text, at, "CALL "))
            continue;
        bool is_alone = ends_statement(text, at) && *past_arguments(at) == ';';
        use = is_alone && use != RESULT_IS_USED ? RESULT_IS_DROPPED : RESULT_IS_USED;
    }
    free(excerpt.text);
    return use;
}
