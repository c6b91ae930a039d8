/* The two 16-bit formats, IEEE's binary16 and bfloat16, which not every compiler has. Each rounds
 * to the nearest, and a tie to the even one. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { FLOAT_INFINITY = 0x7f800000, FLOAT_MAGNITUDE = 0x7fffffff, HALF_INFINITY = 0x7c00 };

static inline float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint32_t shift_rounding(uint32_t bits, int shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static inline float from_bfloat(uint16_t bits)
{
    return float_of_bits((uint32_t)bits << 16);
}

static inline uint16_t to_bfloat(float value)
{
    uint32_t bits = bits_of_float(value);
    return (uint16_t)((bits & FLOAT_MAGNITUDE) > FLOAT_INFINITY ? bits >> 16 | 0x40
                                                                : shift_rounding(bits, 16));
}

/* The biases of the two exponents are 112 apart. */
static inline float from_half(uint16_t bits)
{
    uint32_t magnitude = (bits & 0x7fffU) << 13;
    float value = (bits & HALF_INFINITY) == HALF_INFINITY
                      ? float_of_bits(magnitude | FLOAT_INFINITY)
                      : float_of_bits(magnitude) * 0x1p112F;
    return bits & 0x8000 ? -value : value;
}

/* Next to 0.5 a float has the steps of a subnormal half, so adding that rounds one. */
static inline uint16_t to_half(float value)
{
    uint32_t sign = bits_of_float(value) >> 16 & 0x8000;
    uint32_t bits = bits_of_float(value) & FLOAT_MAGNITUDE;
    float magnitude = float_of_bits(bits);
    if (bits > FLOAT_INFINITY)
        return (uint16_t)(sign | HALF_INFINITY | 0x200);
    if (magnitude >= 0x1p16F)
        return (uint16_t)(sign | HALF_INFINITY);
    if (magnitude < 0x1p-14F)
        return (uint16_t)(sign | (bits_of_float(magnitude + 0.5F) - bits_of_float(0.5F)));
    return (uint16_t)(sign | shift_rounding(bits - (112U << 23), 13));
}
