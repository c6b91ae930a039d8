/* What the text of a Python module imports, and whether it names a routine that runs other code. */
#pragma once

#include <stdbool.h>

/* `import module`, or one name of `from module import name`. */
struct import {
    const char *module;  /* with the leading dots of a relative one */
    const char *name;    /* NULL in the first form; it may be "*" */
    bool is_conditional; /* in a function, an `if`, a `try` or another block */
    struct import *prev, *next;
};

struct python_text {
    struct import *imports;
    bool loads_code, spawns;
};

struct python_text scan_python(const char *text);
