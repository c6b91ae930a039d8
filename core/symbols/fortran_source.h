/* Fortran's statements, which may be continued over several lines, in free or in fixed form. */
#pragma once

#include <stdbool.h>

bool is_fortran_source(const char *path);

struct fortran_statement {
    const char *path;
    int line;      /* any of the statement's; reading makes it the first */
    char *text;    /* in lower case, without comments; NULL if the file cannot be read. Free it. */
    int next_line; /* where the next statement begins, or 0 */
};

/* An errand, which takes a struct fortran_statement. */
void read_fortran_statement(void *argument);
