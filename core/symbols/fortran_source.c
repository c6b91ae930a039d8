#include "core/symbols/fortran_source.h"

#include "core/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_fixed_form(const char *path)
{
    return fnmatch("*.f?(or|tn|pp)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool is_fortran_source(const char *path)
{
    return path && (is_fixed_form(path) ||
                    fnmatch("*.f@(90|95|03|08)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

/* Puts the line in lower case and cuts off its comment. Returns the length of what is left. */
static size_t keep_code(char *line, bool is_fixed)
{
    size_t length = 0;
    if (*line == '#' || (is_fixed && strchr("cC*", *line)))
        *line = '\0';
    for (char quote = 0; line[length] && (quote || line[length] != '!'); length++) {
        line[length] = (char)tolower((unsigned char)line[length]);
        if (line[length] == quote)
            quote = 0;
        else if (!quote && strchr("'\"", line[length]))
            quote = line[length];
    }
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    return length;
}

/* In fixed form, a mark in column 6, or a digit after a tab. NULL if there is none. */
static char *continuation_mark(char *line)
{
    if (strspn(line, " ") == 5 && !strchr("0\t", line[5]))
        return &line[5];
    return line[0] == '\t' && line[1] >= '1' && line[1] <= '9' ? &line[1] : NULL;
}

void read_fortran_statement(void *argument)
{
    struct fortran_statement *statement = argument;
    FILE *source = fopen(statement->path, "re");
    if (!source)
        return;
    bool is_fixed = is_fixed_form(statement->path), is_open = false;
    char *line = NULL, *text = NULL;
    size_t room = 0;
    int number = 1, first = 0;
    for (; getline(&line, &room, source) > 0; number++) {
        size_t length = keep_code(line, is_fixed);
        if (!length)
            continue;
        char *mark = is_fixed && !is_open ? continuation_mark(line) : NULL;
        if (mark)
            *mark = ' ';
        bool continues = text && (is_open || mark);
        if (!continues && number > statement->line) {
            statement->next_line = number;
            break;
        }
        char *longer = format_text("%s %s", continues ? text : "", line);
        free(text);
        text = longer;
        first = continues ? first : number;
        is_open = line[length - 1] == '&';
    }
    if (first && number > statement->line)
        statement->line = first;
    statement->text = text;
    free(line);
    fclose(source);
}
