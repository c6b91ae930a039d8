#include "check/race/hooks/openmp.h"

struct parallel_region {
    outlined *body;
    void *data;
    struct openmp_team team;
    bool were_expected;
};

static void run_member(void *argument)
{
    struct parallel_region *region = argument;
    struct scope scope = {&region->team, .live_stack = __builtin_frame_address(0)};
    struct scope *outer = enter_scope(&scope);
    shmemu_check_expect_threads(false);
    shmemu_check_acquire(&region->team.start);
    region->body(region->data);
    end_unit(&scope);
    family_release(scope.children);
    shmemu_check_release(&region->team.end);
    enter_scope(outer);
}

static struct parallel_region *open_region(struct parallel_region *region)
{
    region->were_expected = shmemu_check_expect_threads(true);
    shmemu_check_release(&region->team.start);
    return region;
}

static void close_region(const struct parallel_region *region)
{
    shmemu_check_expect_threads(region->were_expected);
    shmemu_check_acquire(&region->team.end);
    for (size_t key = 0; key < sizeof region->team; key++)
        shmemu_check_forget((const char *)&region->team + key);
}

#define UNPACK(...) __VA_ARGS__
#define PARALLEL(name, parameters, arguments)                           \
    WRAPPER(void, name, outlined *body, void *data, UNPACK parameters)  \
    {                                                                   \
        struct parallel_region region = {.body = body, .data = data};   \
        REAL(name)(run_member, open_region(&region), UNPACK arguments); \
        close_region(&region);                                          \
    }
#define CHUNKED_LOOP(schedule)                                                                \
    PARALLEL(GOMP_parallel_loop_##schedule,                                                   \
             (unsigned threads, long start, long end, long step, long chunk, unsigned flags), \
             (threads, start, end, step, chunk, flags))
#define RUNTIME_LOOP(schedule)                                                    \
    PARALLEL(GOMP_parallel_loop_##schedule,                                       \
             (unsigned threads, long start, long end, long step, unsigned flags), \
             (threads, start, end, step, flags))

PARALLEL(GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))
PARALLEL(GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags),
         (threads, count, flags))
CHUNKED_LOOP(static)
CHUNKED_LOOP(dynamic)
CHUNKED_LOOP(guided)
CHUNKED_LOOP(nonmonotonic_dynamic)
CHUNKED_LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)

static void end_section(void)
{
    struct scope *scope = current_scope();
    if (scope && scope->host) {
        shmemu_check_release(&scope->sections);
        end_unit(scope);
    }
}

/* 0 stands for no more. The thread then follows the sections that it ran, even under nowait: it may
 * go on to complete what they issued on a context of its own. */
static unsigned begin_section(unsigned number)
{
    struct scope *scope = current_scope();
    if (scope && number) {
        begin_unit(scope, thread_key());
    } else if (scope) {
        shmemu_check_acquire(&scope->sections);
        shmemu_check_forget(&scope->sections);
    }
    return number;
}

WRAPPER(unsigned, GOMP_sections_start, unsigned count)
{
    return begin_section(REAL(GOMP_sections_start)(count));
}

WRAPPER(unsigned, GOMP_sections_next, void)
{
    end_section();
    return begin_section(REAL(GOMP_sections_next)());
}

static void arrive(void)
{
    end_section();
    if (current_scope())
        shmemu_check_release(barrier_key(current_scope()));
}

static void depart(void)
{
    struct scope *scope = current_scope();
    if (scope) {
        shmemu_check_acquire(barrier_key(scope));
        scope->barriers_passed++;
    }
}

static bool depart_unless(bool is_cancelled)
{
    if (!is_cancelled)
        depart();
    return is_cancelled;
}

#define BARRIER(name)                                \
    WRAPPER(void, name, void)                        \
    {                                                \
        arrive();                                    \
        REAL(name)();                                \
        depart();                                    \
    }                                                \
    WRAPPER(bool, name##_cancel, void)               \
    {                                                \
        arrive();                                    \
        return depart_unless(REAL(name##_cancel)()); \
    }

BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

WRAPPER(void *, GOMP_single_copy_start, void)
{
    void *copied = REAL(GOMP_single_copy_start)();
    if (copied && current_scope())
        shmemu_check_acquire(&current_scope()->team->copied);
    return copied;
}

WRAPPER(void, GOMP_single_copy_end, void *copied)
{
    if (current_scope())
        shmemu_check_release(&current_scope()->team->copied);
    REAL(GOMP_single_copy_end)(copied);
}

static const void *ordered_key(void)
{
    return current_scope() ? &current_scope()->team->ordered : thread_key();
}

EXCLUSION(GOMP_ordered_start, GOMP_ordered_end, ordered_key(), void, )
EXCLUSION(GOMP_critical_start, GOMP_critical_end, NULL, void, )
EXCLUSION(GOMP_atomic_start, GOMP_atomic_end, NULL, void, )
EXCLUSION(GOMP_critical_name_start, GOMP_critical_name_end, lock, void *lock, lock)

#define NOT_FOLLOWED(name, parameters, arguments) \
    WRAPPER(void, name, UNPACK parameters)        \
    {                                             \
        shmemu_check_merge_threads();             \
        REAL(name) arguments;                     \
    }
#define TASK_LOOP(name, type)                                                                    \
    NOT_FOLLOWED(name,                                                                           \
                 (outlined * body, void *data, void (*copy)(void *, void *), long size,          \
                  long alignment, unsigned flags, unsigned long tasks, int priority, type start, \
                  type end, type step),                                                          \
                 (body, data, copy, size, alignment, flags, tasks, priority, start, end, step))

TASK_LOOP(GOMP_taskloop, long)
TASK_LOOP(GOMP_taskloop_ull, unsigned long long)
NOT_FOLLOWED(GOMP_doacross_post, (long *counts), (counts))
NOT_FOLLOWED(GOMP_doacross_ull_post, (unsigned long long *counts), (counts))
NOT_FOLLOWED(GOMP_workshare_task_reduction_unregister, (bool is_cancelled), (is_cancelled))
NOT_FOLLOWED(GOMP_target_ext,
             (int device, outlined *body, size_t count, void **addresses, size_t *sizes,
              unsigned short *kinds, unsigned flags, void **depend, void **settings),
             (device, body, count, addresses, sizes, kinds, flags, depend, settings))

WRAPPER(unsigned, GOMP_parallel_reductions, outlined *body, void *data, unsigned threads,
        unsigned flags)
{
    shmemu_check_merge_threads();
    return REAL(GOMP_parallel_reductions)(body, data, threads, flags);
}
