/* strerror, with the limit named where the error says that one was reached. */
#pragma once

#include <errno.h>
#include <string.h>

static inline const char *error_text(int error)
{
    return error == EMFILE   ? "Too many open files; the limit is `ulimit -n`"
           : error == ENFILE ? "Too many open files in system; the limit is fs.file-max"
           : error == EFBIG  ? "File too large; the limit is `ulimit -f`, or the file system's"
                             : strerror(error);
}
