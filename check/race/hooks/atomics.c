/* C11's and the compilers' atomics. The hook replaces the instruction, so it must perform the
 * operation too; each is sequentially consistent, whatever order it reports. */
#include "check/race/hooks/hook.h"

#include <stdatomic.h>
#include <stdint.h>

typedef unsigned __int128 value;

enum change { EXCHANGE, ADD, SUB, AND, OR, XOR, NAND };

struct atomic_variable {
    void *address;
    size_t size;
    const void *caller;
};

/* As in libatomic, which the program need not link. */
static bool swap_wide(value *address, value *expected, value desired)
{
    static atomic_flag lock = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&lock))
        continue;
    value found = *address;
    bool is_equal = found == *expected;
    if (is_equal && found != desired)
        *address = desired;
    atomic_flag_clear(&lock);
    *expected = found;
    return is_equal;
}

static ALWAYS_INLINE value read_value(struct atomic_variable variable)
{
    value wide = 0;
    switch (variable.size) {
    case 1:
        return atomic_load((_Atomic uint8_t *)variable.address);
    case 2:
        return atomic_load((_Atomic uint16_t *)variable.address);
    case 4:
        return atomic_load((_Atomic uint32_t *)variable.address);
    case 8:
        return atomic_load((_Atomic uint64_t *)variable.address);
    default:
        swap_wide(variable.address, &wide, 0);
        return wide;
    }
}

/* Returns what it found. */
static ALWAYS_INLINE value swap_if(struct atomic_variable variable, value expected, value desired)
{
    void *address = variable.address;
    switch (variable.size) {
    case 1:
        return __sync_val_compare_and_swap((uint8_t *)address, (uint8_t)expected, (uint8_t)desired);
    case 2:
        return __sync_val_compare_and_swap((uint16_t *)address, (uint16_t)expected,
                                           (uint16_t)desired);
    case 4:
        return __sync_val_compare_and_swap((uint32_t *)address, (uint32_t)expected,
                                           (uint32_t)desired);
    case 8:
        return __sync_val_compare_and_swap((uint64_t *)address, (uint64_t)expected,
                                           (uint64_t)desired);
    default:
        swap_wide(address, &expected, desired);
        return expected;
    }
}

static ALWAYS_INLINE value changed(value old, enum change change, value operand)
{
    switch (change) {
    case ADD:
        return old + operand;
    case SUB:
        return old - operand;
    case AND:
        return old & operand;
    case OR:
        return old | operand;
    case XOR:
        return old ^ operand;
    case NAND:
        return ~(old & operand);
    default:
        return operand;
    }
}

/* gcc may add flags for lock elision above the order. */
static int plain_order(int order)
{
    return order & 0x7;
}

static ALWAYS_INLINE void announce(struct atomic_variable variable, bool writes, int order)
{
    shmemu_check_before_atomic(variable.address, variable.size, writes, plain_order(order),
                               variable.caller);
}

static ALWAYS_INLINE value load(struct atomic_variable variable, int order)
{
    value found = read_value(variable);
    shmemu_check_after_atomic(variable.address, plain_order(order));
    announce(variable, false, order);
    return found;
}

static ALWAYS_INLINE value update(struct atomic_variable variable, enum change change,
                                  value operand, int order, bool reads)
{
    announce(variable, true, order);
    value old = read_value(variable), found;
    while ((found = swap_if(variable, old, changed(old, change, operand))) != old)
        old = found;
    if (reads)
        shmemu_check_after_atomic(variable.address, plain_order(order));
    return old;
}

static ALWAYS_INLINE value compare(struct atomic_variable variable, value expected, value desired,
                                   int order, int failure_order)
{
    announce(variable, true, order);
    value found = swap_if(variable, expected, desired);
    shmemu_check_after_atomic(variable.address,
                              plain_order(found == expected ? order : failure_order));
    return found;
}

static ALWAYS_INLINE bool compare_and_tell(struct atomic_variable variable, void *expected,
                                           value desired, int order, int failure_order)
{
    struct atomic_variable wanted = {expected, variable.size, NULL};
    value old = read_value(wanted), found = compare(variable, old, desired, order, failure_order);
    if (found != old)
        swap_if(wanted, old, found);
    return found == old;
}

#define VARIABLE ((struct atomic_variable){address, sizeof *address, CALLER})

#define UPDATE(bits, type, name, change)                                             \
    HOOK(type, __tsan_atomic##bits##_##name, type *address, type operand, int order) \
    {                                                                                \
        return (type)update(VARIABLE, change, operand, order, true);                 \
    }

#define COMPARE(bits, type, name)                                                        \
    HOOK(int, __tsan_atomic##bits##_##name, type *address, type *expected, type desired, \
         int order, int failure_order)                                                   \
    {                                                                                    \
        return compare_and_tell(VARIABLE, expected, desired, order, failure_order);      \
    }

#define ATOMICS(bits, type)                                                              \
    HOOK(type, __tsan_atomic##bits##_load, type *address, int order)                     \
    {                                                                                    \
        return (type)load(VARIABLE, order);                                              \
    }                                                                                    \
    HOOK(void, __tsan_atomic##bits##_store, type *address, type operand, int order)      \
    {                                                                                    \
        update(VARIABLE, EXCHANGE, operand, order, false);                               \
    }                                                                                    \
    HOOK(type, __tsan_atomic##bits##_compare_exchange_val, type *address, type expected, \
         type desired, int order, int failure_order)                                     \
    {                                                                                    \
        return (type)compare(VARIABLE, expected, desired, order, failure_order);         \
    }                                                                                    \
    COMPARE(bits, type, compare_exchange_strong)                                         \
    COMPARE(bits, type, compare_exchange_weak)                                           \
    UPDATE(bits, type, exchange, EXCHANGE)                                               \
    UPDATE(bits, type, fetch_add, ADD)                                                   \
    UPDATE(bits, type, fetch_sub, SUB)                                                   \
    UPDATE(bits, type, fetch_and, AND)                                                   \
    UPDATE(bits, type, fetch_or, OR)                                                     \
    UPDATE(bits, type, fetch_xor, XOR)                                                   \
    UPDATE(bits, type, fetch_nand, NAND)

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, value)

HOOK(void, __tsan_atomic_thread_fence, int order)
{
    atomic_thread_fence(memory_order_seq_cst);
    shmemu_check_fence(plain_order(order));
}

HOOK(void, __tsan_atomic_signal_fence, int order)
{
    (void)order;
}
