#include "mpi/collectives/kernels.h"

#include "mpi/collectives/half_floats.h"

/* Of two equal values, the one with the lower index wins. Padding is never touched. */
#define LOCATION_KERNEL(name, type, index_type, beats)                                \
    static void name(void *result, const void *left, const void *right, size_t count) \
    {                                                                                 \
        struct {                                                                      \
            type value;                                                               \
            index_type index;                                                         \
        } *best = result;                                                             \
        for (const __typeof__(*best) *one = left, *other = right; count--;            \
             one++, other++, best++) {                                                \
            bool wins = one->value beats other->value ||                              \
                        (one->value == other->value && one->index < other->index);    \
            best->index = wins ? one->index : other->index;                           \
            best->value = wins ? one->value : other->value;                           \
        }                                                                             \
    }
#define LOCATION_KERNELS(suffix, type, index_type)        \
    LOCATION_KERNEL(minloc_##suffix, type, index_type, <) \
    LOCATION_KERNEL(maxloc_##suffix, type, index_type, >)

LOCATION_KERNELS(short, short, int)
LOCATION_KERNELS(int, int, int)
LOCATION_KERNELS(long, long, int)
LOCATION_KERNELS(float, float, int)
LOCATION_KERNELS(double, double, int)
LOCATION_KERNELS(long_double, long double, int)
LOCATION_KERNELS(two_floats, float, float)
LOCATION_KERNELS(two_doubles, double, double)

static combine_kernel *location_kernel(enum combiner combiner, const struct datatype *pair)
{
    static combine_kernel *const with_int[SCALAR_COUNT][2] = {
        [SCALAR_INT16] = {minloc_short, maxloc_short},
        [SCALAR_INT32] = {minloc_int, maxloc_int},
        [SCALAR_INT64] = {minloc_long, maxloc_long},
        [SCALAR_FLOAT] = {minloc_float, maxloc_float},
        [SCALAR_DOUBLE] = {minloc_double, maxloc_double},
        [SCALAR_LONG_DOUBLE] = {minloc_long_double, maxloc_long_double},
    };
    static combine_kernel *const with_real[SCALAR_COUNT][2] = {
        [SCALAR_FLOAT] = {minloc_two_floats, maxloc_two_floats},
        [SCALAR_DOUBLE] = {minloc_two_doubles, maxloc_two_doubles},
    };
    bool has_int = pair->blocks[1].type->scalar == SCALAR_INT32;
    return (has_int ? with_int : with_real)[pair->scalar][combiner == COMBINE_MAX_LOCATION];
}

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

struct complex_quadruple {
    quadruple real, imaginary;
};

static struct complex_quadruple complex_sum(struct complex_quadruple a, struct complex_quadruple b)
{
    return (struct complex_quadruple){a.real + b.real, a.imaginary + b.imaginary};
}

static struct complex_quadruple complex_product(struct complex_quadruple a,
                                                struct complex_quadruple b)
{
    return (struct complex_quadruple){a.real * b.real - a.imaginary * b.imaginary,
                                      a.real * b.imaginary + a.imaginary * b.real};
}

/* A common block or a sequence type may leave these less aligned than C would. */
#define WIDE_KERNEL(name, type, expression)                                              \
    static void name(void *result, const void *left, const void *right, size_t count)    \
    {                                                                                    \
        for (size_t offset = 0; offset < count * sizeof(type); offset += sizeof(type)) { \
            type a, b;                                                                   \
            memcpy(&a, (const char *)left + offset, sizeof a);                           \
            memcpy(&b, (const char *)right + offset, sizeof b);                          \
            a = (expression);                                                            \
            memcpy((char *)result + offset, &a, sizeof a);                               \
        }                                                                                \
    }

WIDE_KERNEL(sum_int128, uint128, (a + b))
WIDE_KERNEL(product_int128, uint128, (a * b))
WIDE_KERNEL(min_int128, int128, (a < b ? a : b))
WIDE_KERNEL(max_int128, int128, (a > b ? a : b))
WIDE_KERNEL(bit_and_int128, uint128, (a & b))
WIDE_KERNEL(bit_or_int128, uint128, (a | b))
WIDE_KERNEL(bit_xor_int128, uint128, (a ^ b))
WIDE_KERNEL(and_int128, uint128, (a && b))
WIDE_KERNEL(or_int128, uint128, (a || b))
WIDE_KERNEL(xor_int128, uint128, (!a != !b))
WIDE_KERNEL(sum_quadruple, quadruple, (a + b))
WIDE_KERNEL(product_quadruple, quadruple, (a * b))
WIDE_KERNEL(min_quadruple, quadruple, (a < b ? a : b))
WIDE_KERNEL(max_quadruple, quadruple, (a > b ? a : b))
WIDE_KERNEL(sum_complex, struct complex_quadruple, complex_sum(a, b))
WIDE_KERNEL(product_complex, struct complex_quadruple, complex_product(a, b))

#define HALF_KERNELS(format)                                                                  \
    WIDE_KERNEL(sum_##format, uint16_t, to_##format(from_##format(a) + from_##format(b)))     \
    WIDE_KERNEL(product_##format, uint16_t, to_##format(from_##format(a) * from_##format(b))) \
    WIDE_KERNEL(min_##format, uint16_t, (from_##format(a) < from_##format(b) ? a : b))        \
    WIDE_KERNEL(max_##format, uint16_t, (from_##format(a) > from_##format(b) ? a : b))

HALF_KERNELS(half)
HALF_KERNELS(bfloat)

static combine_kernel *half_kernel(enum combiner combiner, const struct datatype *type)
{
    static combine_kernel *const kernels[COMBINE_COUNT][2] = {
        [COMBINE_SUM] = {sum_half, sum_bfloat},
        [COMBINE_PRODUCT] = {product_half, product_bfloat},
        [COMBINE_MIN] = {min_half, min_bfloat},
        [COMBINE_MAX] = {max_half, max_bfloat},
    };
    return kernels[combiner][type->object.handle == MPIX_BFLOAT16];
}

combine_kernel *own_kernel_for(enum combiner combiner, const struct datatype *type)
{
    static const struct {
        combine_kernel *integer, *floating, *complex;
    } wide[COMBINE_COUNT] = {
        [COMBINE_SUM] = {sum_int128, sum_quadruple, sum_complex},
        [COMBINE_PRODUCT] = {product_int128, product_quadruple, product_complex},
        [COMBINE_MIN] = {min_int128, .floating = min_quadruple},
        [COMBINE_MAX] = {max_int128, .floating = max_quadruple},
        [COMBINE_BIT_AND] = {.integer = bit_and_int128},
        [COMBINE_BIT_OR] = {.integer = bit_or_int128},
        [COMBINE_BIT_XOR] = {.integer = bit_xor_int128},
        [COMBINE_LOGICAL_AND] = {.integer = and_int128},
        [COMBINE_LOGICAL_OR] = {.integer = or_int128},
        [COMBINE_LOGICAL_XOR] = {.integer = xor_int128},
    };
    switch (type->family) {
    case FAMILY_PAIR:
        return location_kernel(combiner, type);
    case FAMILY_FLOATING:
        return type->size == 2 ? half_kernel(combiner, type) : wide[combiner].floating;
    case FAMILY_COMPLEX:
        return wide[combiner].complex;
    default:
        return wide[combiner].integer;
    }
}
