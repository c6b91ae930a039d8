/* The specification's tables of types. Each calls X(type, name in routines) for its rows. */
#pragma once

/* clang-format off */
#define REAL_TYPES(X) X(float, float) X(double, double)
#define COMPLEX_TYPES(X) X(float _Complex, complexf) X(double _Complex, complexd)
#define SIGNED_TYPES(X) X(int, int) X(long, long) X(long long, longlong)
#define SHORT_TYPES(X) X(short, short) X(unsigned short, ushort)

#define BITWISE_AMO_TYPES(X)                                                       \
    X(unsigned int, uint) X(unsigned long, ulong) X(unsigned long long, ulonglong) \
    X(int32_t, int32) X(int64_t, int64) X(uint32_t, uint32) X(uint64_t, uint64)
#define STANDARD_AMO_TYPES(X) \
    SIGNED_TYPES(X) BITWISE_AMO_TYPES(X) X(size_t, size) X(ptrdiff_t, ptrdiff)
#define EXTENDED_AMO_TYPES(X) REAL_TYPES(X) STANDARD_AMO_TYPES(X)

#define NARROW_BITWISE_TYPES(X)                                                    \
    X(unsigned char, uchar) X(int8_t, int8) X(int16_t, int16) X(uint8_t, uint8)    \
    X(uint16_t, uint16)
#define RMA_TYPES(X)                                                               \
    EXTENDED_AMO_TYPES(X) X(long double, longdouble) X(char, char) X(signed char, schar) \
    SHORT_TYPES(X) NARROW_BITWISE_TYPES(X)

#define BITWISE_REDUCTION_TYPES(X) \
    NARROW_BITWISE_TYPES(X) X(unsigned short, ushort) BITWISE_AMO_TYPES(X) X(size_t, size)
#define ARITHMETIC_TYPES(X) RMA_TYPES(X) COMPLEX_TYPES(X)

/* For what is deprecated. The unsigned types are in the active-set table of OpenSHMEM 1.5 alone. */
#define OLD_INTEGER_TYPES(X)                                                       \
    SHORT_TYPES(X) SIGNED_TYPES(X) X(unsigned char, uchar) X(unsigned int, uint)   \
    X(unsigned long, ulong) X(unsigned long long, ulonglong)
#define OLD_ORDERED_TYPES(X) OLD_INTEGER_TYPES(X) REAL_TYPES(X) X(long double, longdouble)
#define OLD_ARITHMETIC_TYPES(X) OLD_ORDERED_TYPES(X) COMPLEX_TYPES(X)

/* The routines named for a size in bits. */
#define SIZED_TYPES(X) X(8) X(16) X(32) X(64) X(128)
/* clang-format on */
