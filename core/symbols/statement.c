#include "core/symbols/statement.h"

#include "core/memory.h"
#include "core/symbols/errand.h"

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

static char *read_text(const struct location *location, bool takes_body)
{
    struct reading reading = {location, takes_body, format_text("%s", "")};
    for (; reading.location; reading.location = reading.location->inlined_into)
        if (reading.location->path && reading.location->is_users)
            run_errand(append_statement, &reading);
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
