/* The executables of the job, each with the objects that a process of its own would begin with.
 * The first is this process's. The others are its guests (guests.h), and so late to the loader. */
#pragma once

#include "core/job/job.h"
#include "process/image/objects.h"

struct object_list {
    struct elf_object **items;
    size_t count;
};

void object_list_add(struct object_list *list, struct elf_object *object);
bool object_list_has(const struct object_list *list, const struct elf_object *object);

struct executable {
    int number;
    struct elf_object *object;
    size_t main;              /* its offset */
    struct object_list scope; /* in the order in which names are looked up */
    struct object_list order; /* the copied ones, by their constructors: libc first, itself last */
};

/* By number; job.executable_count of them. */
extern struct executable *executables;
#define FOR_EACH_EXECUTABLE(each) \
    for (struct executable *each = executables; each < executables + job.executable_count; each++)

/* Makes the first. */
void executables_open(const void *main_address);
/* Earlier pointers to executables do not survive it. */
struct executable *executables_add(void);

static inline bool has_several_executables(void)
{
    return job.executable_count > 1;
}

static inline const struct executable *executable_of(int pe)
{
    return &executables[job.pes[pe].executable];
}

/* The first, on a thread of no PE. */
static inline const struct executable *own_executable(void)
{
    return &executables[this_pe->executable];
}

static inline bool executable_has(const struct executable *executable,
                                  const struct elf_object *object)
{
    return executable->number ? object_list_has(&executable->scope, object) : !object->is_late;
}

/* The first that has the object, or NULL. */
const struct executable *executable_with(const struct elf_object *object);

struct definition {
    const struct elf_object *object; /* NULL if there is none */
    const ElfW(Sym) * symbol;
};

/* The first in the executable's scope; the first after that object, unless it is NULL. The version
 * may be NULL. */
struct definition executable_find(const struct executable *executable,
                                  const struct elf_object *after, const char *name,
                                  const char *version);
/* Its address in the original, or NULL. */
void *executable_define(const struct executable *executable, const struct elf_object *after,
                        const char *name, const char *version);
