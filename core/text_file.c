#include "core/text_file.h"

#include "core/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

char *read_text_file(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    int error = ferror(file) ? errno : length > 0 && !text[length - 1] ? EILSEQ : 0;
    fclose(file);
    if (!error && length > 0)
        return text;
    free(text);
    errno = error;
    return error ? NULL : allocate(1, 1);
}
