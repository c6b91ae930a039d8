/* Scopes, and the omp_ functions. A program that clang built for libomp calls those too, so nothing
 * here may need libgomp. */
#include "check/race/hooks/openmp.h"

struct scope *current_scope(void)
{
    void **slot = shmemu_check_thread_slot();
    return slot ? *slot : NULL;
}

struct scope *enter_scope(struct scope *scope)
{
    struct scope *outer = current_scope();
    if (shmemu_check_thread_slot())
        *shmemu_check_thread_slot() = scope;
    return outer;
}

const void *thread_key(void)
{
    return shmemu_check_thread_slot();
}

const void *barrier_key(const struct scope *scope)
{
    return &scope->team->barriers[scope->barriers_passed % 2];
}

void begin_unit(struct scope *scope, const void *key)
{
    shmemu_check_release(thread_key());
    scope->host = shmemu_check_begin_agent(key, scope->live_stack);
    scope->knows_its_thread = false;
}

void end_unit(struct scope *scope)
{
    if (!scope->host)
        return;
    shmemu_check_release(barrier_key(scope));
    shmemu_check_release(&scope->team->end);
    if (scope->knows_its_thread)
        shmemu_check_release(thread_key());
    shmemu_check_end_agent(scope->host, scope->live_stack);
    scope->host = NULL;
    if (scope->knows_its_thread)
        shmemu_check_acquire(thread_key());
}

/* One that asks for its thread's number means to use what is that thread's alone. */
WRAPPER(int, omp_get_thread_num, void)
{
    struct scope *scope = current_scope();
    if (scope && scope->host && !scope->knows_its_thread) {
        scope->knows_its_thread = true;
        shmemu_check_acquire(thread_key());
    }
    return REAL(omp_get_thread_num)();
}

EXCLUSION(omp_set_lock, omp_unset_lock, lock, void *lock, lock)
EXCLUSION(omp_set_nest_lock, omp_unset_nest_lock, lock, void *lock, lock)

static int acquired_if(int is_taken, const void *lock)
{
    if (is_taken)
        shmemu_check_acquire(lock);
    return is_taken;
}

WRAPPER(int, omp_test_lock, void *lock)
{
    return acquired_if(REAL(omp_test_lock)(lock), lock);
}

WRAPPER(int, omp_test_nest_lock, void *lock)
{
    return acquired_if(REAL(omp_test_nest_lock)(lock), lock);
}
