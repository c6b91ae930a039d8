/* Point-to-point synchronization: the entry points. The work is in operations/watch.c. */
#include "shmem/entry.h"
#include "shmem/operations/watch.h"
#include "shmem/types.h"

#define ONE(T, cmp)                                         \
    &(struct condition)                                     \
    {                                                       \
        ivar, 1, NULL, cmp, SCALAR_OF(T), &cmp_value, false \
    }
#define MANY(T, values, is_vector)                                  \
    &(struct condition)                                             \
    {                                                               \
        ivars, nelems, status, cmp, SCALAR_OF(T), values, is_vector \
    }

#define SINGLE(T, NAME)                                                   \
    ENTRY(void, shmem_##NAME##_wait_until, T *ivar, int cmp, T cmp_value) \
    {                                                                     \
        watch_all(THIS_CALL, ONE(T, cmp), WAITING);                       \
    }                                                                     \
    ENTRY(int, shmem_##NAME##_test, T *ivar, int cmp, T cmp_value)        \
    {                                                                     \
        return watch_all(THIS_CALL, ONE(T, cmp), TESTING);                \
    }

#define ANY_AND_SOME(T, name, form, value_parameter, condition, mode)                             \
    ENTRY(size_t, name##_any##form, T *ivars, size_t nelems, const int *status, int cmp,          \
          value_parameter)                                                                        \
    {                                                                                             \
        return watch_any(THIS_CALL, UNPARENTHESIZED condition, mode);                             \
    }                                                                                             \
    ENTRY(size_t, name##_some##form, T *ivars, size_t nelems, size_t *indices, const int *status, \
          int cmp, value_parameter)                                                               \
    {                                                                                             \
        return watch_some(THIS_CALL, UNPARENTHESIZED condition, mode, indices);                   \
    }

#define ARRAY(T, NAME, form, value_parameter, condition)                                           \
    ENTRY(void, shmem_##NAME##_wait_until_all##form, T *ivars, size_t nelems, const int *status,   \
          int cmp, value_parameter)                                                                \
    {                                                                                              \
        watch_all(THIS_CALL, UNPARENTHESIZED condition, WAITING);                                  \
    }                                                                                              \
    ENTRY(int, shmem_##NAME##_test_all##form, T *ivars, size_t nelems, const int *status, int cmp, \
          value_parameter)                                                                         \
    {                                                                                              \
        return watch_all(THIS_CALL, UNPARENTHESIZED condition, TESTING);                           \
    }                                                                                              \
    ANY_AND_SOME(T, shmem_##NAME##_wait_until, form, value_parameter, condition, WAITING)          \
    ANY_AND_SOME(T, shmem_##NAME##_test, form, value_parameter, condition, TESTING)

#define TYPED(T, NAME)                                          \
    SINGLE(T, NAME)                                             \
    ARRAY(T, NAME, , T cmp_value, (MANY(T, &cmp_value, false))) \
    ARRAY(T, NAME, _vector, const T *cmp_values, (MANY(T, cmp_values, true)))

#define OLD_WAIT(T, name)                                    \
    OLD_ENTRY(void, name, T *ivar, T cmp_value)              \
    {                                                        \
        watch_all(THIS_CALL, ONE(T, SHMEM_CMP_NE), WAITING); \
    }
#define OLD_TYPED(T, NAME) OLD_WAIT(T, shmem_##NAME##_wait)

/* clang-format off */
STANDARD_AMO_TYPES(TYPED)
SHORT_TYPES(TYPED)
OLD_INTEGER_TYPES(OLD_TYPED)
OLD_WAIT(long, shmem_wait)
/* clang-format on */

OLD_ENTRY(void, shmem_wait_until, long *ivar, int cmp, long cmp_value)
{
    watch_all(THIS_CALL, ONE(long, cmp), WAITING);
}
