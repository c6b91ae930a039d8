/* A task's data gets a header, which carries its origin to whichever thread runs it. All tasks of
 * one parent that have depend clauses are taken to depend on the earlier ones. */
#include "check/race/hooks/openmp.h"

#include <stdatomic.h>
#include <stdlib.h>

EXPORT void *__real_memcpy(void *to, const void *from, size_t size);

enum { TASK_IS_FINAL = 1 << 1, TASK_DEPENDS = 1 << 3, TASK_IS_DETACHED = 1 << 13 };

/* The children of one task, which may outlive it. */
struct sibling_tasks {
    _Atomic size_t references;
    char ended, ended_with_depend; /* keys */
};

struct openmp_task {
    outlined *body;
    void (*copy)(void *to, void *from);
    void *data;
    size_t data_size, data_offset;
    struct sibling_tasks *siblings;
    struct scope scope;
    bool is_deferrable, depends;
};

void family_release(struct sibling_tasks *family)
{
    if (family && atomic_fetch_sub(&family->references, 1) == 1) {
        shmemu_check_forget(&family->ended);
        shmemu_check_forget(&family->ended_with_depend);
        free(family);
    }
}

static struct sibling_tasks *children_of(struct scope *scope)
{
    if (!scope->children && (scope->children = calloc(1, sizeof *scope->children)))
        scope->children->references = 1;
    return scope->children;
}

static void copy_task(void *to, void *from)
{
    struct openmp_task *task = to;
    *task = *(struct openmp_task *)from;
    char *data = (char *)to + task->data_offset;
    shmemu_check_recycle(data, task->data_size);
    if (task->copy)
        task->copy(data, task->data);
    else if (task->data_size)
        REAL(memcpy)(data, task->data, task->data_size);
    task->siblings->references++;
    shmemu_check_release(task);
}

static void run_task(void *argument)
{
    struct openmp_task *task = argument;
    struct scope *scope = &task->scope, *outer = enter_scope(scope);
    bool is_in_region = outer && outer->team == scope->team;
    scope->live_stack = is_in_region ? outer->live_stack : __builtin_frame_address(0);
    if (task->is_deferrable)
        begin_unit(scope, task);
    shmemu_check_forget(task);
    if (task->depends)
        shmemu_check_acquire(&task->siblings->ended_with_depend);

    task->body((char *)task + task->data_offset);

    if (task->depends)
        shmemu_check_release(&task->siblings->ended_with_depend);
    shmemu_check_release(&task->siblings->ended);
    shmemu_check_release(&scope->team->tasks);
    end_unit(scope);
    family_release(scope->children);
    family_release(task->siblings);
    enter_scope(outer);
}

WRAPPER(void, GOMP_task, outlined *body, void *data, void (*copy)(void *, void *), long size,
        long alignment, bool may_defer, unsigned flags, void **depend, int priority, void *detach)
{
    struct scope *parent = current_scope();
    if (!parent || flags & TASK_IS_DETACHED || !children_of(parent)) {
        if (parent)
            shmemu_check_merge_threads();
        REAL(GOMP_task)
        (body, data, copy, size, alignment, may_defer, flags, depend, priority, detach);
        return;
    }
    if (alignment < (long)_Alignof(struct openmp_task))
        alignment = _Alignof(struct openmp_task);
    long offset = ((long)sizeof(struct openmp_task) + alignment - 1) / alignment * alignment;
    struct openmp_task task = {
        .body = body,
        .copy = copy,
        .data = data,
        .data_size = (size_t)size,
        .data_offset = (size_t)offset,
        .siblings = parent->children,
        .scope = {parent->team, parent->barriers_passed,
                  .is_final = parent->is_final || flags & TASK_IS_FINAL},
        .is_deferrable = may_defer && !parent->is_final,
        .depends = flags & TASK_DEPENDS,
    };
    REAL(GOMP_task)
    (run_task, &task, copy_task, offset + size, alignment, may_defer, flags, depend, priority,
     detach);
}

WRAPPER(void, GOMP_taskwait, void)
{
    REAL(GOMP_taskwait)();
    if (current_scope() && current_scope()->children)
        shmemu_check_acquire(&current_scope()->children->ended);
}

WRAPPER(void, GOMP_taskwait_depend, void **depend)
{
    REAL(GOMP_taskwait_depend)(depend);
    if (current_scope() && current_scope()->children)
        shmemu_check_acquire(&current_scope()->children->ended_with_depend);
}

/* The group's tasks are among those of the team that have ended. */
WRAPPER(void, GOMP_taskgroup_end, void)
{
    REAL(GOMP_taskgroup_end)();
    if (current_scope())
        shmemu_check_acquire(&current_scope()->team->tasks);
}
