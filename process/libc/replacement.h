/* A function that a PE gets in place of libc's; see process/replacements.h. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* A table of them ends with an empty one. */
struct replacement {
    const char *name;
    void (*function)(void);
};

/* clang-format off */
#define REPLACE(name, function) {#name, (void (*)(void))(function)}
/* clang-format on */

static inline bool is_same_name(const char *one, const char *other)
{
    return one[0] == other[0] && strcmp(one, other) == 0;
}

static inline void *replacement_in(const struct replacement *table, const char *name)
{
    while (table->name && !is_same_name(name, table->name))
        table++;
    return (void *)table->function;
}

static inline bool begins_with_any(const char *name, const char *const *beginnings, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (name[0] == beginnings[index][0] &&
            strncmp(name, beginnings[index], strlen(beginnings[index])) == 0)
            return true;
    return false;
}
