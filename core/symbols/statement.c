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
    char *text;
};

static void append_statement(void *argument)
{
    struct reading *reading = argument;
    FILE *source = fopen(reading->location->path, "re");
    if (!source)
        return;
    char *line = NULL;
    size_t room = 0;
    int first = reading->location->line;
    for (int number = 1; number < first + MOST_LINES && getline(&line, &room, source) > 0;
         number++) {
        if (number < first)
            continue;
        size_t length = strcspn(line, ";");
        char *longer = format_text("%s %.*s", reading->text, (int)length, line);
        free(reading->text);
        reading->text = longer;
        if (line[length])
            break;
    }
    free(line);
    fclose(source);
}

char *statement_text(const struct location *location)
{
    struct reading reading = {location, format_text("%s", "")};
    for (; reading.location; reading.location = reading.location->inlined_into)
        if (reading.location->path && reading.location->is_users)
            run_errand(append_statement, &reading);
    return reading.text;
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
