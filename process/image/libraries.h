/* The libraries that a PE opens with dlopen. */
#pragma once

#include "process/image/objects.h"

#include <pthread.h>

/* One PE's side of such a library. */
struct library_use {
    const struct object *object;
    void *handle; /* of the dlopen that brought it in; it finds what the library itself may use */
    int count;    /* of the open handles that need it */
    bool is_global, is_pinned;
    struct library_use *prev, *next;
};

struct libraries {
    pthread_mutex_t lock;     /* held while constructors run, as the loader's is */
    struct library_use *open; /* in the order of their constructors */
};

void libraries_begin(void);
/* At the PE's exit. */
void libraries_run_destructors(void);

/* The first definition in the calling PE's global scope, in the originals; or NULL. */
void *libraries_define_global(const char *name, const char *version);
/* NULL unless the calling PE has it open. */
const struct library_use *libraries_use_of(const struct object *object);

/* Around a fork, so that the child does not inherit the loader's lock from another PE. */
void libraries_lock(void);
void libraries_unlock(void);
