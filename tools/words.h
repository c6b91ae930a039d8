/* A command line under construction. */
#pragma once

#include <stddef.h>

/* Start from {0}. Once a word has been added, items ends with a NULL. */
struct words {
    char **items;
    size_t count;
};

/* Neither copies its words. The second takes them up to a NULL. */
void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, char *const *more);

/* Adds the words of a text that is quoted as a compiler's response file is: space separates, and
 * quotes of either kind or a backslash protect. */
void words_add_split(struct words *words, const char *text);
