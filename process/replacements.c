#include "process/replacements.h"

#include "core/job/model.h"
#include "process/entries.h"
#include "process/image/executables.h"
#include "process/image/interfaces.h"
#include "process/io/streams.h"
#include "process/kernel/limit_guards.h"
#include "process/libc/allocator.h"
#include "process/libc/glibc.h"
#include "process/libc/python_arenas.h"
#include "process/libc/replacement.h"
#include "process/libc/sanitizer.h"
#include "process/python_calls.h"
#include "process/resources.h"
#include "process/state.h"

#include <string.h>

extern const struct replacement child_replacements[], cpu_time_replacements[], exit_replacements[],
    failure_replacements[], file_lock_replacements[], listing_replacements[],
    mapping_replacements[], interruption_replacements[], jump_replacements[], key_replacements[],
    library_replacements[], limit_replacements[], lookup_replacements[],
    modelled_time_replacements[], path_replacements[], process_group_replacements[],
    python_replacements[], routing_replacements[], sanitizer_replacements[],
    shared_process_replacements[], stream_replacements[], thread_replacements[],
    timer_replacements[];

static const struct replacement *const tables[] = {
    child_replacements,     cpu_time_replacements,     exit_replacements,
    key_replacements,       library_replacements,      limit_replacements,
    lookup_replacements,    path_replacements,         routing_replacements,
    stream_replacements,    thread_replacements,       shared_process_replacements,
    timer_replacements,     jump_replacements,         python_replacements,
    file_lock_replacements, interruption_replacements, process_group_replacements,
    failure_replacements,   listing_replacements,      mapping_replacements};

/* Memory passes between PEs and the runtime, so there is one heap. */
static const char *const allocator[] = {"malloc",
                                        "calloc",
                                        "realloc",
                                        "reallocarray",
                                        "free",
                                        "free_sized",
                                        "cfree",
                                        "aligned_alloc",
                                        "posix_memalign",
                                        "memalign",
                                        "valloc",
                                        "pvalloc",
                                        "mallopt",
                                        "mallinfo",
                                        "mallinfo2",
                                        "malloc_trim",
                                        "malloc_stats",
                                        "malloc_info",
                                        "sbrk",
                                        "brk",
                                        "__libc_malloc",
                                        "__libc_calloc",
                                        "__libc_realloc",
                                        "__libc_free",
                                        "__libc_memalign",
                                        "__libc_valloc",
                                        "__libc_pvalloc",
                                        "free_aligned_sized",
                                        "malloc_usable_size"};

/* So begin the functions whose code the loader picks for the processor. They keep no state, and
 * valgrind has its own in place of only those that the loader has picked. */
static const char *const string_functions[] = {
    "mem",    "__mem",   "wmem",   "__wmem",  "rawmem",  "__rawmem", "stp",    "__stp",  "strc",
    "__strc", "strn",    "__strn", "strlen",  "strpbrk", "strrchr",  "strspn", "strstr", "wcsc",
    "wcsnc",  "wcsnlen", "wcslen", "wcsrchr", "bcmp",    "index",    "rindex"};

enum { BEGINNINGS = 512 };

/* A bit for how each replaced name begins, which spares most others the search. */
static uint8_t beginnings[BEGINNINGS / 8];

static unsigned beginning_of(const char *name)
{
    unsigned hash = 0;
    for (int index = 0; index < 4 && name[index]; index++)
        hash = hash * 37 + (unsigned char)name[index];
    return hash % BEGINNINGS;
}

static void *find_replacement(const char *name)
{
    unsigned bit = beginning_of(name);
    void *found = NULL;
    if (beginnings[bit / 8] & 1U << bit % 8)
        for (size_t table = 0; !found && table < COUNT_OF(tables); table++)
            found = replacement_in(tables[table], name);
    return found;
}

static bool is_shared(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(allocator); index++)
        if (is_same_name(name, allocator[index]))
            return true;
    return begins_with_any(name, string_functions, COUNT_OF(string_functions));
}

static struct binding bind_name(const struct executable *executable, const struct elf_object *asker,
                                const char *name, void *definition)
{
    const struct elf_object *definer = object_at(definition);
    void *translated =
        definer && definer->role == ROLE_SHARED ? interfaces_translate(executable, name) : NULL;
    void *stub = python_stub_for(asker, name, translated ? translated : definition);
    if (stub || translated)
        return (struct binding){stub ? stub : translated, true};
    /* time and gettimeofday lead to the kernel's own code, which is in no object. */
    bool has_own_time = model_is_on() || job.options.explore || job.options.replay;
    void *modelled = has_own_time ? replacement_in(modelled_time_replacements, name) : NULL;
    if (modelled && (!definer || definer->role != ROLE_PRIVATE))
        return (struct binding){modelled, true};
    if (!definer || definer->role == ROLE_PRIVATE) {
        bool is_opened = definer && !executable_has(executable, definer);
        void *variable = is_opened ? interfaces_variable(executable, name) : NULL;
        return (struct binding){variable ? variable : definition, false};
    }
    void *allocating = python_arenas_replace(asker, name);
    if (allocating || (allocating = allocator_replace(name)))
        return (struct binding){allocating, true};
    /* libc's own calls ask for no version, so only the runtime's are sure to get the right one. */
    if (is_same_name(name, "calloc") || is_same_name(name, "realloc"))
        return (struct binding){*name == 'c' ? (void *)calloc : (void *)realloc, true};
    if (is_shared(name))
        return (struct binding){definition, true};
    entries_redirect_for(name);
    resources_note_name(name);
    void *replacement = find_replacement(name);
    if (!replacement && definer->role == ROLE_TOOL)
        replacement = replacement_in(sanitizer_replacements, name);
    replacement = limit_guards_wrap(name, replacement);
    if (replacement)
        return (struct binding){replacement, true};
    void *next = definer->role == ROLE_TOOL && !sanitizer_keeps(name, executable->number)
                     ? executable_define(executable, definer, name, NULL)
                     : NULL;
    return (struct binding){next ? next : definition, false};
}

static void *replace_method(const void *original)
{
    return original == (void *)glibc._IO_file_write   ? (void *)guarded_stream_write
           : original == (void *)glibc._IO_file_read  ? (void *)stream_read
           : original == (void *)glibc._IO_file_close ? (void *)stream_close
           : original == (void *)glibc._IO_file_sync  ? (void *)stream_sync
           : original == (void *)glibc._IO_wfile_sync ? (void *)stream_sync_wide
                                                      : NULL;
}

void replacements_prepare(void)
{
    static const struct binder binder = {bind_name, replace_method};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (const struct replacement *entry = tables[table]; entry->name; entry++) {
            unsigned bit = beginning_of(entry->name);
            beginnings[bit / 8] |= (uint8_t)(1U << bit % 8);
        }
    }
    fixups_binder = &binder;
}
