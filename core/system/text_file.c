#include "core/system/text_file.h"

#include "core/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Some editors begin UTF-8 with one. */
static char *without_byte_order_mark(char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t size = strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    return memmove(text, text + size, strlen(text + size) + 1);
}

char *read_text_file(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    /* Running out of memory sets neither of the stream's flags. */
    int error = ferror(file) || (length < 0 && !feof(file)) ? errno
                : length > 0 && !text[length - 1]           ? EILSEQ
                                                            : 0;
    fclose(file);
    if (!error && length > 0)
        return without_byte_order_mark(text);
    free(text);
    errno = error;
    return error ? NULL : allocate(1, 1);
}

char *read_settings_file(const char *path)
{
    static const char no_break_space[] = "\u00a0";
    char *text = read_text_file(path), *out = text;
    if (!text)
        return NULL;
    for (const char *in = text; *in; in++, out++) {
        if (strncmp(in, no_break_space, strlen(no_break_space)) == 0) {
            *out = ' ';
            in++;
        } else {
            *out = (char)(in[0] == '\r' && in[1] != '\n' ? '\n' : *in);
        }
    }
    *out = '\0';
    return text;
}
