#include "process/libc/keys.h"

#include "core/memory.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

/* Its generation is odd while it is in use. A value that was set in another counts as NULL. */
struct key {
    _Atomic uint64_t generation;
    void (*destructor)(void *);
};

struct value {
    uint64_t generation;
    void *pointer;
};

static THREAD_LOCAL struct value *values;
static THREAD_LOCAL size_t value_count;

static struct key *key_in_use(pthread_key_t number)
{
    struct key *keys = own_state()->keys;
    return keys && number < PTHREAD_KEYS_MAX && keys[number].generation % 2 ? &keys[number] : NULL;
}

static int own_key_create(pthread_key_t *number, void (*destructor)(void *))
{
    struct key *_Atomic *keys = &own_state()->keys;
    struct key *fresh = *keys ? NULL : allocate(PTHREAD_KEYS_MAX, sizeof *fresh);
    if (fresh && !atomic_compare_exchange_strong(keys, &(struct key *){NULL}, fresh))
        free(fresh);
    for (pthread_key_t index = 0; index < PTHREAD_KEYS_MAX; index++) {
        struct key *key = &(*keys)[index];
        uint64_t generation = key->generation;
        if (generation % 2 == 0 &&
            atomic_compare_exchange_strong(&key->generation, &generation, generation + 1)) {
            key->destructor = destructor;
            *number = index;
            return 0;
        }
    }
    return EAGAIN;
}

static int own_key_delete(pthread_key_t number)
{
    struct key *key = key_in_use(number);
    if (key)
        key->generation++;
    return key ? 0 : EINVAL;
}

static void *own_getspecific(pthread_key_t number)
{
    const struct key *key = number < value_count ? key_in_use(number) : NULL;
    return key && values[number].generation == key->generation ? values[number].pointer : NULL;
}

static int own_setspecific(pthread_key_t number, const void *pointer)
{
    const struct key *key = key_in_use(number);
    if (!key)
        return EINVAL;
    if (number >= value_count) {
        size_t count = 2 * ((size_t)number + 1);
        values = reallocate(values, count, sizeof *values);
        memset(values + value_count, 0, (count - value_count) * sizeof *values);
        value_count = count;
    }
    values[number] = (struct value){key->generation, (void *)pointer};
    return 0;
}

void keys_run_destructors(void)
{
    for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        for (pthread_key_t number = 0; number < value_count; number++) {
            void *pointer = own_getspecific(number);
            values[number].pointer = NULL;
            if (pointer && own_state()->keys[number].destructor)
                own_state()->keys[number].destructor(pointer);
        }
    }
    free(values);
    values = NULL;
    value_count = 0;
}

static int own_tss_create(tss_t *number, tss_dtor_t destructor)
{
    return own_key_create(number, destructor) ? thrd_error : thrd_success;
}

static int own_tss_set(tss_t number, void *pointer)
{
    return own_setspecific(number, pointer) ? thrd_error : thrd_success;
}

const struct replacement key_replacements[] = {
    REPLACE(pthread_key_create, own_key_create),
    REPLACE(__pthread_key_create, own_key_create),
    REPLACE(pthread_key_delete, own_key_delete),
    REPLACE(pthread_getspecific, own_getspecific),
    REPLACE(__pthread_getspecific, own_getspecific),
    REPLACE(pthread_setspecific, own_setspecific),
    REPLACE(__pthread_setspecific, own_setspecific),
    REPLACE(tss_create, own_tss_create),
    REPLACE(tss_delete, own_key_delete),
    REPLACE(tss_get, own_getspecific),
    REPLACE(tss_set, own_tss_set),
    {0},
};
