/* Collective routines: the entry points. The work is in operations/data_movement.c and reduce.c. */
#include "shmem/entry.h"
#include "shmem/operations/data_movement.h"
#include "shmem/operations/direct.h"
#include "shmem/types.h"

#define MEMBERS(value) ((struct members[]){value})
#define TEAM(handle) MEMBERS(team_members(THIS_CALL, handle))
#define ACTIVE_SET MEMBERS(active_members(THIS_CALL, PE_start, logPE_stride, PE_size, pSync))
#define SET_PARAMETERS int PE_start, int logPE_stride, int PE_size

#define ON_TEAM(T, name, parameters, ...)                                 \
    ENTRY(int, shmem_##name, shmem_team_t team, T *dest, const T *source, \
          UNPARENTHESIZED parameters)                                     \
    {                                                                     \
        return __VA_ARGS__;                                               \
    }
#define ON_ACTIVE_SET(T, name, parameters, ...)                                         \
    OLD_ENTRY(void, shmem_##name, T *dest, const T *source, UNPARENTHESIZED parameters, \
              SET_PARAMETERS, long *pSync)                                              \
    {                                                                                   \
        __VA_ARGS__;                                                                    \
    }

/* FORM is one of the two above. */
#define MOVEMENTS(FORM, members, T, before, after, scalar)                           \
    FORM(T, before##broadcast##after, (size_t nelems, int PE_root),                  \
         broadcast(members, scalar, dest, source, nelems, PE_root))                  \
    FORM(T, before##collect##after, (size_t nelems),                                 \
         collect(members, scalar, dest, source, nelems, COLLECT_ANY_COUNTS))         \
    FORM(T, before##fcollect##after, (size_t nelems),                                \
         collect(members, scalar, dest, source, nelems, COLLECT_EQUAL_COUNTS))       \
    FORM(T, before##alltoall##after, (size_t nelems),                                \
         all_to_all(members, scalar, dest, source, 1, 1, nelems))                    \
    FORM(T, before##alltoalls##after, (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
         all_to_all(members, scalar, dest, source, dst, sst, nelems))

#define TYPED_MOVEMENTS(T, NAME) MOVEMENTS(ON_TEAM, TEAM(team), T, NAME##_, , SCALAR_OF(T))

#define REDUCTION(T, name, combiner, kind) \
    ON_TEAM(T, name, (size_t nreduce),     \
            reduce(TEAM(team), SCALAR_OF(T), combiner, dest, source, nreduce, kind))

#define TO_ALL(T, name, combiner)                                                                 \
    OLD_ENTRY(void, shmem_##name, T *dest, const T *source, int nreduce, SET_PARAMETERS, T *pWrk, \
              long *pSync)                                                                        \
    {                                                                                             \
        reduce_on_active_set(ACTIVE_SET, SCALAR_OF(T), combiner, dest, source, nreduce, pWrk);    \
    }

#define BITWISE(T, NAME)                                     \
    REDUCTION(T, NAME##_and_reduce, COMBINE_BIT_AND, REDUCE) \
    REDUCTION(T, NAME##_or_reduce, COMBINE_BIT_OR, REDUCE)   \
    REDUCTION(T, NAME##_xor_reduce, COMBINE_BIT_XOR, REDUCE)
#define ORDERED(T, NAME)                                 \
    REDUCTION(T, NAME##_max_reduce, COMBINE_MAX, REDUCE) \
    REDUCTION(T, NAME##_min_reduce, COMBINE_MIN, REDUCE)
#define ARITHMETIC(T, NAME)                                      \
    REDUCTION(T, NAME##_sum_reduce, COMBINE_SUM, REDUCE)         \
    REDUCTION(T, NAME##_prod_reduce, COMBINE_PRODUCT, REDUCE)    \
    REDUCTION(T, NAME##_sum_inscan, COMBINE_SUM, SCAN_INCLUSIVE) \
    REDUCTION(T, NAME##_sum_exscan, COMBINE_SUM, SCAN_EXCLUSIVE)

#define OLD_BITWISE(T, NAME)                      \
    TO_ALL(T, NAME##_and_to_all, COMBINE_BIT_AND) \
    TO_ALL(T, NAME##_or_to_all, COMBINE_BIT_OR)   \
    TO_ALL(T, NAME##_xor_to_all, COMBINE_BIT_XOR)
#define OLD_ORDERED(T, NAME)                  \
    TO_ALL(T, NAME##_max_to_all, COMBINE_MAX) \
    TO_ALL(T, NAME##_min_to_all, COMBINE_MIN)
#define OLD_ARITHMETIC(T, NAME)               \
    TO_ALL(T, NAME##_sum_to_all, COMBINE_SUM) \
    TO_ALL(T, NAME##_prod_to_all, COMBINE_PRODUCT)

/* clang-format off */
RMA_TYPES(TYPED_MOVEMENTS)
MOVEMENTS(ON_TEAM, TEAM(team), void, , mem, SCALAR_NONE)
BITWISE_REDUCTION_TYPES(BITWISE)
RMA_TYPES(ORDERED)
ARITHMETIC_TYPES(ARITHMETIC)

MOVEMENTS(ON_ACTIVE_SET, ACTIVE_SET, void, , 32, SCALAR_UINT32)
MOVEMENTS(ON_ACTIVE_SET, ACTIVE_SET, void, , 64, SCALAR_UINT64)
OLD_INTEGER_TYPES(OLD_BITWISE)
OLD_ORDERED_TYPES(OLD_ORDERED)
OLD_ARITHMETIC_TYPES(OLD_ARITHMETIC)
/* clang-format on */

ENTRY(void, shmem_barrier_all, void)
{
    if (is_direct())
        collective_barrier(THIS_CALL, this_pe->shmem->world.group, this_pe->number);
    else
        barrier(TEAM(SHMEM_TEAM_WORLD), &barrier_collective);
}

ENTRY(void, shmem_sync_all, void)
{
    synchronize(TEAM(SHMEM_TEAM_WORLD), &barrier_collective);
}

ENTRY(int, shmem_team_sync, shmem_team_t team)
{
    synchronize(TEAM(team), &barrier_collective);
    return 0;
}

OLD_ENTRY(void, shmem_barrier, SET_PARAMETERS, long *pSync)
{
    barrier(ACTIVE_SET, &barrier_collective);
}

OLD_ENTRY(void, shmem_sync, SET_PARAMETERS, long *pSync)
{
    synchronize(ACTIVE_SET, &barrier_collective);
}
