#include "core/symbols/fortran_arguments.h"

#include "core/memory.h"
#include "core/symbols/errand.h"
#include "core/symbols/fortran_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char designator_letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_$%";

/* Leaves out blanks, the marks of continuation, and what is inside strings. */
static void compact(char *text)
{
    char *kept = text;
    for (char quote = 0; *text; text++) {
        if (*text == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *text))
            quote = *text;
        if (!quote && *text != '&' && !isspace((unsigned char)*text))
            *kept++ = *text;
    }
    *kept = '\0';
}

/* What follows the bracket of the routine's call. NULL unless there is exactly one. */
static const char *arguments_of(const char *text, const char *routine)
{
    size_t length = strlen(routine);
    if (length > 2 && strcmp(routine + length - 2, "_c") == 0)
        length -= 2; /* the large-count form has the same name */
    const char *found = NULL;
    for (; *text; text++) {
        if (strncasecmp(text, routine, length) != 0 || text[length] != '(')
            continue;
        if (found)
            return NULL;
        found = text + length + 1;
    }
    return found;
}

static int nesting(char character)
{
    return (character == '(' || character == '[') - (character == ')' || character == ']');
}

/* The comma or bracket that ends it, or the end of the text. */
static const char *end_of_argument(const char *at)
{
    for (int depth = 0; *at && (depth || !strchr(",)", *at)); at++)
        depth += nesting(*at);
    return at;
}

static char *without_subscripts(const char *start, const char *end)
{
    char *designator = allocate((size_t)(end - start) + 1, 1), *kept = designator;
    for (int depth = 0; start < end; depth += nesting(*start++))
        if (!depth && *start != '(')
            *kept++ = *start;
    if (!isalpha((unsigned char)*designator) || designator[strspn(designator, designator_letters)])
        *designator = '\0';
    return designator;
}

static char *find_argument(const char *at, struct fortran_parameter parameter)
{
    const char *found = NULL, *end = at;
    int count = 0;
    for (; !count || *end == ','; at = end + 1, count++) {
        end = end_of_argument(at);
        size_t length = strspn(at, designator_letters);
        if (at[length] != '=' || at[length + 1] == '=')
            found = count == parameter.position ? at : found;
        else if (length == strlen(parameter.keyword) && !strncasecmp(at, parameter.keyword, length))
            found = at + length + 1;
    }
    /* A macro, or #if within the statement, may have put the arguments out of step. */
    if (!found || *end != ')' || count > parameter.count || count < parameter.count - 1)
        return NULL;
    return without_subscripts(found, end_of_argument(found));
}

static struct fortran_statement read_compact(const char *path, int line)
{
    struct fortran_statement statement = {.path = path, .line = line};
    if (path && line)
        run_errand(read_fortran_statement, &statement);
    if (statement.text)
        compact(statement.text);
    return statement;
}

char *fortran_argument(const struct location *location, struct fortran_parameter parameter)
{
    char *text = read_compact(location->path, location->line).text;
    const char *arguments = text ? arguments_of(text, parameter.routine) : NULL;
    char *designator = arguments ? find_argument(arguments, parameter) : NULL;
    free(text);
    return designator;
}

static char *last_argument(const char *arguments)
{
    int count = 1;
    for (const char *end = end_of_argument(arguments); *end == ','; end = end_of_argument(end + 1))
        count++;
    return find_argument(arguments, (struct fortran_parameter){"", "ierror", count - 1, count});
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Between the first bracket and its partner, and not as the parent of a component. */
static bool brackets_name(const char *text, const char *name)
{
    size_t length = strlen(name);
    const char *at = strchr(text, '(');
    for (int depth = 0; at && *at && (depth += nesting(*at)); at++)
        if (!strchr(designator_letters, *at) && strspn(at + 1, designator_letters) == length &&
            begins_with(at + 1, name))
            return true;
    return false;
}

static bool looks_at(const char *text, const char *name)
{
    text += strspn(text, "0123456789"); /* a label */
    if (begins_with(text, "if(") || begins_with(text, "selectcase(") ||
        begins_with(text, "callmpi_error_"))
        return brackets_name(text, name);
    /* mpi_f08 lets a call end with a handle, which any subroutine may be given. */
    return begins_with(text, "call") && !begins_with(text, "callmpi_") && strstr(name, "err") &&
           brackets_name(text, name);
}

bool fortran_error_is_seen(const struct location *location, const char *routine)
{
    struct fortran_statement call = read_compact(location->path, location->line);
    const char *arguments = call.text ? arguments_of(call.text, routine) : NULL;
    char *name = arguments ? last_argument(arguments) : NULL;
    char *next = name && *name ? read_compact(location->path, call.next_line).text : NULL;
    bool is_seen = next && looks_at(next, name);
    free(next);
    free(name);
    free(call.text);
    return is_seen;
}
