#include "core/options/shell_words.h"

#include <stdbool.h>
#include <string.h>

static bool needs_quotes(const char *word)
{
    return !*word || strpbrk(word, " \t\r\n\"'`\\$&|;<>()[]{}*?!#~^");
}

void print_shell_word(FILE *out, const char *word)
{
    if (!needs_quotes(word)) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

void print_shell_words(FILE *out, char *const *words)
{
    for (; *words; words++) {
        print_shell_word(out, *words);
        if (words[1])
            fputc(' ', out);
    }
}
