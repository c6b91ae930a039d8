/* What a process tells a job's host of its executable. Its own loader has found the libraries, by
 * its run paths, its variables and its folder, so the host need not search as it would. */
#pragma once

#include <stdint.h>

/* A list of words that ends with NULL, and is equal for processes that run the same. */
enum description_word {
    DESCRIBED_PATH,
    DESCRIBED_MAIN,           /* its offset, in hexadecimal */
    DESCRIBED_SEARCH_PATH,    /* the folders in which the loader looks for its libraries */
    DESCRIBED_WORKING_FOLDER, /* empty unless the name of some library is relative */
    DESCRIBED_LIBRARIES,      /* from here on, in the loader's order: a mark, and a path */
};

enum library_mark {
    MARK_PRIVATE = 'p',
    MARK_SHARED = 's',
    MARK_RUNTIME = 'r',
    MARK_FROM_START = 'f', /* an allocator or a sanitizer, which a process cannot take on later */
};

char **description_make(void);
void description_free(char **description); /* or NULL */

/* The process in which this is greatest is the fittest to host the others' executables. */
uint64_t description_fitness_as_host(void);
