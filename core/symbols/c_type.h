/* A C or C++ type, as far as it decides what may be stored where. Typedefs and qualifiers are gone.
 */
#pragma once

#include <stddef.h>

enum c_kind {
    C_OPAQUE,    /* it may hold anything: a union, or what is not understood */
    C_CHARACTER, /* an array of them may hold anything too */
    C_BOOL,
    C_SIGNED,
    C_UNSIGNED,
    C_ENUM,
    C_FLOATING,
    C_POINTER,
    C_ARRAY, /* a complex number too */
    C_STRUCT,
};

struct c_member {
    size_t offset;
    const struct c_type *type;
};

struct c_type {
    enum c_kind kind;
    size_t size;
    const char *name;             /* of a scalar */
    const struct c_type *element; /* of an array; or of a pointer that is a whole variable */
    const struct c_member *members;
    size_t member_count;
};

/* Scalars of one type, side by side. */
struct c_run {
    const struct c_type *scalar; /* NULL for bytes that may hold anything, padding too */
    size_t within;               /* how far into one of them the byte is */
    size_t length;               /* from the byte to the run's end; at least 1 */
};

/* The run that holds a byte of the type. */
struct c_run c_type_run_at(const struct c_type *type, size_t byte);
