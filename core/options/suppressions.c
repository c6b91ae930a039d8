#include "core/options/suppressions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINE_DIGITS = 9 };

struct suppressed_place {
    char name[PATH_MAX]; /* of a function or a file */
    int line;            /* 0 for a function */
    bool is_malformed;
};

bool suppressions_next(const char *list, struct suppression *entry)
{
    const char *text = entry->text ? entry->text + entry->length : list;
    int line = entry->text ? entry->line : 1;
    for (; text && *text && strchr(" \t\r\n,#", *text); line += *text++ == '\n')
        if (*text == '#')
            text = strchrnul(text, '\n') - 1;
    if (!text || !*text)
        return false;
    size_t length = strcspn(text, ",\n#");
    while (strchr(" \t\r", text[length - 1]))
        length--;
    *entry = (struct suppression){text, (int)length, line};
    return true;
}

/* Takes ":NUMBER" off the end of the name. Returns 0 if there is none above 0. */
static int take_number(char *name)
{
    char *colon = strrchr(name, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || digits > MOST_LINE_DIGITS || colon[1 + digits])
        return 0;
    int number = (int)strtol(colon + 1, NULL, 10);
    if (number)
        *colon = '\0';
    return number;
}

static void split_off_line(struct suppressed_place *place)
{
    const char *last = strrchr(place->name, ':');
    bool is_cxx_scope = last && last > place->name && last[-1] == ':';
    if (!last || is_cxx_scope)
        return;
    place->line = take_number(place->name);
    place->is_malformed = !place->line || !*place->name;
    /* Compilers and editors print FILE:LINE:COLUMN. */
    int before_column = take_number(place->name);
    if (before_column)
        place->line = before_column;
}

/* Of the KIND in KIND:PLACE, or 0. What has only numbers after its colon is a file, and what has a
 * second colon there is a C++ scope. */
static int kind_length(struct suppression entry)
{
    int length = 0;
    while (length < entry.length &&
           (isalpha((unsigned char)entry.text[length]) || entry.text[length] == '-'))
        length++;
    const char *rest = entry.text + length;
    bool is_kind = length < entry.length && rest[0] == ':' && rest[1] != ':' &&
                   strspn(rest, ":0123456789") < (size_t)(entry.length - length);
    return is_kind ? length : 0;
}

bool suppression_covers_kind(struct suppression entry, const char *kind)
{
    size_t length = (size_t)kind_length(entry);
    return !length || (length == strlen(kind) && !strncasecmp(entry.text, kind, length));
}

static void read_place(struct suppression entry, struct suppressed_place *place)
{
    const char *end = entry.text + entry.length;
    if (kind_length(entry)) {
        entry.text += kind_length(entry) + 1;
        entry.text += strspn(entry.text, " \t");
    }
    size_t length = (size_t)(end - entry.text);
    /* Findings print a function as `name()`, and that is what gets pasted. */
    if (length >= 2 && !memcmp(entry.text + length - 2, "()", 2))
        length -= 2;
    *place = (struct suppressed_place){.is_malformed = length >= sizeof place->name};
    if (!place->is_malformed) {
        memcpy(place->name, entry.text, length);
        split_off_line(place);
    }
}

struct suppression suppressions_first_malformed(const char *list)
{
    struct suppressed_place place;
    for (struct suppression entry = {0}; suppressions_next(list, &entry);) {
        read_place(entry, &place);
        if (place.is_malformed)
            return entry;
    }
    return (struct suppression){0};
}

static bool name_matches(const char *pattern, const char *name)
{
    return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool path_ends_with(const char *pattern, const char *path)
{
    if (!strncmp(pattern, "./", 2))
        pattern += 2;
    while (!name_matches(pattern, path)) {
        path = strchr(path, '/');
        if (!path)
            return false;
        path++;
    }
    return true;
}

static bool names_file(const char *pattern, const char *path)
{
    /* Debug information often holds only the relative path that the compiler was given. */
    return path_ends_with(pattern, path) || (*pattern == '/' && path_ends_with(path, pattern));
}

bool suppression_matches(struct suppression entry, const char *function, const char *file, int line)
{
    struct suppressed_place place;
    read_place(entry, &place);
    if (place.is_malformed || !*place.name)
        return false;
    if (place.line)
        return file && place.line == line && names_file(place.name, file);
    return name_matches(place.name, function ? function : "");
}
