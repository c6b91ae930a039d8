#include "core/interpreter/calls.h"

#include "core/interpreter/cpython.h"
#include "core/interpreter/shutdown.h"
#include "core/interpreter/sites.h"
#include "core/interpreter/stubs.h"
#include "core/memory.h"

#include <limits.h>
#include <uthash.h>

enum { CACHE_BITS = 9, LONGEST_FUNCTION_NAME = 1024 };

struct routine {
    const char *name;
    const void *original;
    unsigned entry;
    UT_hash_handle hh;
};

/* What is known of one call while one frame is at one instruction. */
struct cached_frame {
    struct frame_key {
        const char *code; /* NULL for a thread with no frames */
        uintptr_t instruction;
        const void *caller;
        uint32_t entry, freed_code;
    } key;
    int rank;           /* an enum script_rank, or -1 if the frame has no line */
    struct route route; /* zero until the frame has been chosen */
};

struct frame_cache {
    struct cpython *python;
    const _Atomic uint32_t *freed_code;
    struct cached_frame frames[1 << CACHE_BITS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct routine *by_original, **by_entry;

void *interpreted_routine(const char *name, const void *original)
{
    struct routine *routine;
    pthread_mutex_lock(&lock);
    if (!by_entry)
        by_entry = allocate(ENTRY_STUBS, sizeof *by_entry);
    HASH_FIND_PTR(by_original, &original, routine);
    if (!routine && HASH_COUNT(by_original) < ENTRY_STUBS) {
        routine = allocate(1, sizeof *routine);
        *routine =
            (struct routine){format_text("%s", name), original, .entry = HASH_COUNT(by_original)};
        HASH_ADD_PTR(by_original, original, routine);
        by_entry[routine->entry] = routine;
    }
    pthread_mutex_unlock(&lock);
    return routine ? entry_stub(routine->entry) : NULL;
}

static const void *own_function(unsigned entry)
{
    return job.program->copy_of(by_entry[entry]->original, this_thread ? this_pe->number : 0);
}

static struct route route_from(struct script_site site, unsigned entry, const void *caller)
{
    site.routine = by_entry[entry]->name;
    site.caller = job.program->original_of(caller);
    size_t index = script_site_index(site);
    return (struct route){own_function(entry), index < SITE_STUBS ? site_stub(index) : NULL};
}

static COLD int rank_of(const struct cpython *python, const struct python_frame *frame)
{
    char path[PATH_MAX];
    if (!frame->code || cpython_line(python, frame) <= 0 ||
        !cpython_path(python, frame, path, sizeof path))
        return -1;
    return (int)script_rank_of(path);
}

static COLD struct route route_from_frame(const struct cpython *python,
                                          const struct python_frame *frame, unsigned entry,
                                          const void *caller)
{
    char path[PATH_MAX], function[LONGEST_FUNCTION_NAME];
    if (!frame->code || !cpython_path(python, frame, path, sizeof path) ||
        !cpython_function(python, frame, function, sizeof function))
        return (struct route){own_function(entry), NULL};
    return route_from((struct script_site){path, function, .line = cpython_line(python, frame)},
                      entry, caller);
}

static ALWAYS_INLINE bool is_same_key(const struct frame_key *one, const struct frame_key *other)
{
    return one->code == other->code && one->instruction == other->instruction &&
           one->caller == other->caller && one->entry == other->entry &&
           one->freed_code == other->freed_code;
}

static ALWAYS_INLINE struct cached_frame *look_up(struct frame_cache *cache,
                                                  const struct python_frame *frame, unsigned entry,
                                                  const void *caller)
{
    struct frame_key key = {frame->code, frame->instruction, caller, entry,
                            atomic_load_explicit(cache->freed_code, memory_order_relaxed)};
    uint64_t bits = (uintptr_t)key.code * 31 + key.instruction * 7 + (uintptr_t)caller + entry;
    struct cached_frame *cached = &cache->frames[bits * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (UNLIKELY(!is_same_key(&cached->key, &key)))
        *cached = (struct cached_frame){key, .rank = rank_of(cache->python, frame)};
    return cached;
}

static COLD struct frame_cache *open_cache(void)
{
    struct cpython *python = this_thread ? cpython_of(this_pe) : NULL;
    if (!python || !cpython_is_running(python))
        return NULL;
    struct frame_cache *cache = allocate(1, sizeof *cache);
    cache->python = python;
    cache->freed_code = cpython_count_freed_code(python);
    cpython_on_uncaught_exception(python, shutdown_note_exception);
    return this_thread->frame_cache = cache;
}

static COLD struct route route_in_shutdown(unsigned entry, const void *caller)
{
    const void *postponing = shutdown_postpone(by_entry[entry]->name, entry_stub(entry));
    return postponing ? (struct route){postponing, NULL}
                      : route_from((struct script_site){0}, entry, caller);
}

struct route stubs_route(unsigned entry, const void *caller)
{
    struct frame_cache *cache = this_thread ? this_thread->frame_cache : NULL;
    if (UNLIKELY(!cache) && !(cache = open_cache()))
        return (struct route){own_function(entry), NULL};

    struct python_frame frame, chosen = {0};
    bool is_found = cpython_innermost_frame(cache->python, &frame);
    if (UNLIKELY(!is_found) && !cpython_is_running(cache->python))
        return route_in_shutdown(entry, caller);
    for (int highest = -1; is_found; is_found = cpython_move_to_caller(cache->python, &frame)) {
        const struct cached_frame *cached = look_up(cache, &frame, entry, caller);
        if (LIKELY(cached->rank == SCRIPT_IS_USERS && cached->route.function))
            return cached->route;
        if (cached->rank > highest) {
            highest = cached->rank;
            chosen = frame;
        }
        if (highest == SCRIPT_IS_USERS)
            break;
    }
    struct cached_frame *cached = look_up(cache, &chosen, entry, caller);
    if (!cached->route.function)
        cached->route = route_from_frame(cache->python, &chosen, entry, caller);
    return cached->route;
}
