#include "process/libc/sanitizer.h"

#include "process/libc/glibc.h"
#include "process/libc/replacement.h"

#include <stdarg.h>
#include <string.h>

/* By their beginnings, and besides the string functions. Those with a FILE have their state in it.
 */
/* clang-format off */
static const char *const stateless[] = {
    "bcopy", "getcwd", "modf", "frexp", "remquo", "sincos", "strxfrm", "wcsxfrm", "wcscat", "inet_",
    "pipe", "poll", "ppoll", "accept", "getsock", "getpeername", "gethostname", "uname", "fstat",
    "getrandom", "gettimeofday", "sched_getparam", "bzero", "strdup", "__strdup", "strtol",
    "strtou", "strtoi", "__isoc23_strto", "atoi", "atol", "qsort", "bsearch", "sprintf", "snprintf",
    "asprintf", "vsprintf", "vsnprintf", "vasprintf", "fprintf", "vfprintf", "__isoc99_sscanf",
    "__isoc99_fscanf", "__isoc23_sscanf", "__isoc23_fscanf", "fread", "fwrite", "fgets", "fputs",
    "getline", "getdelim", "__getdelim", "readv", "pread", "pwrite", "recv", "send", "mmap",
    "munmap", "mlock", "munlock", "setjmp", "_setjmp", "__sigsetjmp", "getcontext", "makecontext",
    "swapcontext", "vfork", "sigaltstack", "pthread_", "sem_", "_Zn", "_Zd", "_Unwind",
    "__cxa_throw", "__cxa_rethrow", "__cxa_guard", "__tls_get_addr", "__asan", "__hwasan", "__lsan",
    "__sanitizer", "__tsan", "__ubsan"};
/* clang-format on */

bool sanitizer_keeps(const char *name, bool is_for_guest)
{
    /* It would go on into the C++ library of this process's executable. */
    if (is_for_guest && strncmp(name, "__cxa_", strlen("__cxa_")) == 0)
        return false;
    return begins_with_any(name, stateless, COUNT_OF(stateless));
}

/* These name the PE's stream, and go through the sanitizer again. */

static int own_vprintf(const char *format, va_list arguments)
{
    return vfprintf(*OWN_LIBC(stdout), format, arguments);
}

static int own_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = own_vprintf(format, arguments);
    va_end(arguments);
    return result;
}

static int own_puts(const char *text)
{
    return fprintf(*OWN_LIBC(stdout), "%.*s\n", (int)strlen(text), text);
}

static int own_scanf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vfscanf(*OWN_LIBC(stdin), format, arguments);
    va_end(arguments);
    return result;
}

const struct replacement sanitizer_replacements[] = {
    REPLACE(printf, own_printf),        REPLACE(vprintf, own_vprintf),      REPLACE(puts, own_puts),
    REPLACE(__isoc99_scanf, own_scanf), REPLACE(__isoc23_scanf, own_scanf), {0},
};
