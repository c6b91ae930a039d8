/* The C11 type-generic routines. Each picks the typed routine by what its first pointer points to.
 * Those that have a context form take a context as an optional first argument. Include shmem.h. */
#ifndef SHMEM_GENERIC_H
#define SHMEM_GENERIC_H

/* clang-format off */

/* The standard's tables of types, less those that are other names for one of these. */
#define SHMEMU_REAL(a, z) float: a##float##z, double: a##double##z
#define SHMEMU_SIGNED(a, z) int: a##int##z, long: a##long##z, long long: a##longlong##z
#define SHMEMU_UNSIGNED(a, z) \
    unsigned int: a##uint##z, unsigned long: a##ulong##z, unsigned long long: a##ulonglong##z
#define SHMEMU_AMO(a, z) SHMEMU_SIGNED(a, z), SHMEMU_UNSIGNED(a, z)
#define SHMEMU_EXTENDED_AMO(a, z) SHMEMU_AMO(a, z), SHMEMU_REAL(a, z)
#define SHMEMU_BITWISE_AMO(a, z) SHMEMU_UNSIGNED(a, z), int32_t: a##int32##z, int64_t: a##int64##z
#define SHMEMU_SYNC(a, z) SHMEMU_AMO(a, z), short: a##short##z, unsigned short: a##ushort##z
#define SHMEMU_RMA(a, z) SHMEMU_SYNC(a, z), SHMEMU_REAL(a, z), long double: a##longdouble##z, \
    char: a##char##z, signed char: a##schar##z, unsigned char: a##uchar##z
#define SHMEMU_BITWISE(a, z) SHMEMU_BITWISE_AMO(a, z), int8_t: a##int8##z, int16_t: a##int16##z, \
    unsigned char: a##uchar##z, unsigned short: a##ushort##z
#define SHMEMU_ARITHMETIC(a, z) \
    SHMEMU_RMA(a, z), float _Complex: a##complexf##z, double _Complex: a##complexd##z

#define SHMEMU_FIRST(first, ...) first
#define SHMEMU_SECOND(first, second, ...) second
#define SHMEMU_FIFTH(first, second, third, fourth, fifth, ...) fifth

/* The preprocessor also splits at the commas of a compound literal, so a second argument may come
 * as `(int[]){1`, and must parse even where no context makes it the data. So one that begins with a
 * parenthesis has a zero added, made of the other pieces in braces. Those pair up whether or not a
 * piece closes a literal. The pieces are not evaluated, and the call itself warns of their faults. */
#define SHMEMU_WHOLE_SECOND(first, second, ...) \
    SHMEMU_CHOOSE(SHMEMU_IF_PARENTHESIS second, SHMEMU_FIRST, 0)(second, __VA_ARGS__)
#define SHMEMU_CHOOSE(...) SHMEMU_SECOND(__VA_ARGS__)
#define SHMEMU_IF_PARENTHESIS(...) 0, SHMEMU_JOINED,
#define SHMEMU_JOINED(piece, ...) __extension__({                           \
    _Pragma("GCC diagnostic push")                                          \
    _Pragma("GCC diagnostic ignored \"-Waddress\"")                         \
    _Pragma("GCC diagnostic ignored \"-Wfloat-equal\"")                     \
    _Pragma("GCC diagnostic ignored \"-Wint-in-bool-context\"")             \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")      \
    _Pragma("GCC diagnostic ignored \"-Wparentheses\"")                     \
    (__typeof__((void)0, piece + !sizeof (_Bool[]){(_Bool[]){__VA_ARGS__}}))0; \
    _Pragma("GCC diagnostic pop")})

/* A type that is not in the table picks this, and the assertion below then explains. */
struct shmemu_unsupported_type;
#define SHMEMU_PICK(types, prefix, suffix, pointer) \
    _Generic(*(pointer), types(prefix, suffix), default: (struct shmemu_unsupported_type *)0)
#define SHMEMU_CHECKED(suffix, routine)                                                       \
    ((void)sizeof(struct {                                                                    \
        _Static_assert(_Generic(routine, struct shmemu_unsupported_type *: 0, default: 1),    \
                       "shmem" #suffix " is not defined for the type that its data points to"); \
        char unused;                                                                          \
    }), routine)

#define SHMEMU_BY_FIRST(types, suffix, ...) \
    SHMEMU_CHECKED(suffix, SHMEMU_PICK(types, shmem_, suffix, SHMEMU_FIRST(__VA_ARGS__, 0)))(__VA_ARGS__)
#define SHMEMU_ON_TEAM(types, suffix, ...) \
    SHMEMU_CHECKED(suffix, SHMEMU_PICK(types, shmem_, suffix, SHMEMU_SECOND(__VA_ARGS__, 0)))(__VA_ARGS__)

#define SHMEMU_IF_CONTEXT(then, otherwise, ...) \
    _Generic((SHMEMU_FIRST(__VA_ARGS__, 0)), shmem_ctx_t: then, default: otherwise)
#define SHMEMU_DATA(...) \
    SHMEMU_IF_CONTEXT((SHMEMU_WHOLE_SECOND(__VA_ARGS__, 0)), (SHMEMU_FIRST(__VA_ARGS__, 0)), __VA_ARGS__)
#define SHMEMU_ON_CONTEXT(types, suffix, ...)                                        \
    SHMEMU_CHECKED(suffix, SHMEMU_IF_CONTEXT(                                        \
        SHMEMU_PICK(types, shmem_ctx_, suffix, SHMEMU_DATA(__VA_ARGS__)),            \
        SHMEMU_PICK(types, shmem_, suffix, SHMEMU_DATA(__VA_ARGS__)), __VA_ARGS__))(__VA_ARGS__)

/* Remote memory access and signals */
#define shmem_p(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _p, __VA_ARGS__)
#define shmem_g(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _g, __VA_ARGS__)
#define shmem_put(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _put, __VA_ARGS__)
#define shmem_get(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _get, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _get_nbi, __VA_ARGS__)
#define shmem_iput(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _iget, __VA_ARGS__)
#define shmem_ibput(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _ibput, __VA_ARGS__)
#define shmem_ibget(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _ibget, __VA_ARGS__)
#define shmem_put_signal(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_RMA, _put_signal_nbi, __VA_ARGS__)
#define shmem_signal_set(...) SHMEMU_IF_CONTEXT(shmem_ctx_signal_set, shmem_signal_set, __VA_ARGS__)(__VA_ARGS__)
#define shmem_signal_add(...) SHMEMU_IF_CONTEXT(shmem_ctx_signal_add, shmem_signal_add, __VA_ARGS__)(__VA_ARGS__)

/* Atomics */
#define shmem_atomic_fetch(...) SHMEMU_ON_CONTEXT(SHMEMU_EXTENDED_AMO, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_EXTENDED_AMO, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) SHMEMU_ON_CONTEXT(SHMEMU_EXTENDED_AMO, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) SHMEMU_ON_CONTEXT(SHMEMU_EXTENDED_AMO, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_EXTENDED_AMO, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_AMO, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) SHMEMU_ON_CONTEXT(SHMEMU_BITWISE_AMO, _atomic_fetch_xor_nbi, __VA_ARGS__)

/* Collectives */
#define shmem_broadcast(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEMU_ON_TEAM(SHMEMU_RMA, _min_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) SHMEMU_ON_TEAM(SHMEMU_BITWISE, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) SHMEMU_ON_TEAM(SHMEMU_BITWISE, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) SHMEMU_ON_TEAM(SHMEMU_BITWISE, _xor_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) SHMEMU_ON_TEAM(SHMEMU_ARITHMETIC, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEMU_ON_TEAM(SHMEMU_ARITHMETIC, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) SHMEMU_ON_TEAM(SHMEMU_ARITHMETIC, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) SHMEMU_ON_TEAM(SHMEMU_ARITHMETIC, _sum_exscan, __VA_ARGS__)
/* With one argument it takes a team; with four, an active set. */
#define shmem_sync(...) SHMEMU_FIFTH(__VA_ARGS__, shmem_sync, shmem_sync, shmem_sync, shmem_team_sync, 0)(__VA_ARGS__)

/* Waiting and testing */
#define shmem_wait_until(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until, __VA_ARGS__)
#define shmem_test(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test, __VA_ARGS__)
#define shmem_wait_until_all(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test_all, __VA_ARGS__)
#define shmem_test_any(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test_any, __VA_ARGS__)
#define shmem_test_some(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) SHMEMU_BY_FIRST(SHMEMU_SYNC, _test_some_vector, __VA_ARGS__)

/* Deprecated */
#define shmem_fetch(...) shmem_atomic_fetch(__VA_ARGS__)
#define shmem_set(...) shmem_atomic_set(__VA_ARGS__)
#define shmem_swap(...) shmem_atomic_swap(__VA_ARGS__)
#define shmem_cswap(...) shmem_atomic_compare_swap(__VA_ARGS__)
#define shmem_finc(...) shmem_atomic_fetch_inc(__VA_ARGS__)
#define shmem_inc(...) shmem_atomic_inc(__VA_ARGS__)
#define shmem_fadd(...) shmem_atomic_fetch_add(__VA_ARGS__)
#define shmem_add(...) shmem_atomic_add(__VA_ARGS__)

/* clang-format on */
#endif
