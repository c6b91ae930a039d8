/* Where each PE's copy of an object lies. If PE 0 runs this process's executable, it does so in the
 * originals of the objects that the process began with, so that tools which know nothing of copies
 * see an ordinary program. Of libc,
 * and of what dlopen loads, it has a copy like any other PE. */
#pragma once

#include "process/image/objects.h"

#include <sys/types.h>

struct copies {
    char *area; /* one stride for each PE from first_pe on */
    size_t stride;
    int first_pe;
    char *path;
    dev_t device;
    ino_t inode;
    _Atomic bool *is_mapped;  /* by PE */
    bool *is_used;            /* by executable: it links it, or a PE of it has opened it */
    struct fixups **fixups;   /* by executable; each NULL until it is noted */
    struct library_use *uses; /* by PE, once some PE has opened it with dlopen */
};

/* Sets object->copies. Having said why, these two return false if they cannot do it. */
bool copies_reserve(struct elf_object *object);
/* For the PEs from first to before end. A copy that was mapped before is as new. */
bool copies_map(const struct elf_object *object, int first, int end);
/* Once the loader has unloaded the original. */
void copies_release(const struct elf_object *object);

/* No library is unloaded between these two. A PE keeps its copy of one that it has closed, which
 * another PE may then unload at any time. They nest, since a signal handler may need them. */
void copies_hold(void);
void copies_let_go(void);

/* False for an original. */
bool copy_is_mapped(const struct elf_object *object, int pe);

/* Whether the PE has a copy or runs in the original. */
bool object_is_in_pe(const struct elf_object *object, int pe);

/* What the offsets of that PE's object count from, which may lie before its first page. */
char *copy_base(const struct elf_object *object, int pe);

/* The same place in a PE's copy. An address in no copied object stays as it is. */
void *copy_of(const void *original, int pe);

/* The way back, from any copy. */
void *original_of(const void *address);
