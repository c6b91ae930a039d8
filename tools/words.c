#include "tools/words.h"

#include "core/memory.h"

#include <ctype.h>

void words_add(struct words *words, const char *word)
{
    words->items = reallocate(words->items, words->count + 2, sizeof *words->items);
    words->items[words->count++] = (char *)word;
    words->items[words->count] = NULL;
}

void words_add_all(struct words *words, char *const *more)
{
    for (; more && *more; more++)
        words_add(words, *more);
}

/* Unquotes the word at the start of the text in place, and returns what follows it. */
static char *cut_word(char *text)
{
    char *out = text;
    char quote = '\0';
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1])
            *out++ = *++text;
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            *out++ = *text;
    }
    text += *text != '\0';
    *out = '\0';
    return text;
}

void words_add_split(struct words *words, const char *text)
{
    for (char *rest = format_text("%s", text); *rest;) {
        if (isspace((unsigned char)*rest)) {
            rest++;
        } else {
            words_add(words, rest);
            rest = cut_word(rest);
        }
    }
}
