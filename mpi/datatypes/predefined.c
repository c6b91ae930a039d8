/* The predefined datatypes. All PEs share them. */
#include "mpi/datatypes/datatype.h"

#include <wchar.h>

struct datatype predefined_datatypes[PREDEFINED_DATATYPE_SLOTS];

#define BASIC(handle, type, family, external_size)                                       \
    {                                                                                    \
        handle, #handle, sizeof(type), _Alignof(type), SCALAR_OF(type), FAMILY_##family, \
            external_size                                                                \
    }

/* For a type that is no scalar of the core's. */
#define WIDE(handle, size, family)                                                     \
    {                                                                                  \
        handle, #handle, size, _Alignof(quadruple), SCALAR_NONE, FAMILY_##family, size \
    }

static const struct basic {
    MPI_Datatype handle;
    const char *name;
    unsigned char size, alignment;
    enum scalar scalar;
    enum family family;
    unsigned char external_size; /* in the external32 representation */
} basics[] = {
    /* The standard keeps MPI_CHAR for text, but every library reduces it. */
    BASIC(MPI_CHAR, char, INTEGER, 1),
    BASIC(MPI_SIGNED_CHAR, signed char, INTEGER, 1),
    BASIC(MPI_UNSIGNED_CHAR, unsigned char, INTEGER, 1),
    BASIC(MPI_SHORT, short, INTEGER, 2),
    BASIC(MPI_UNSIGNED_SHORT, unsigned short, INTEGER, 2),
    BASIC(MPI_INT, int, INTEGER, 4),
    BASIC(MPI_UNSIGNED, unsigned, INTEGER, 4),
    BASIC(MPI_LONG, long, INTEGER, 4),
    BASIC(MPI_UNSIGNED_LONG, unsigned long, INTEGER, 4),
    BASIC(MPI_LONG_LONG_INT, long long, INTEGER, 8),
    BASIC(MPI_UNSIGNED_LONG_LONG, unsigned long long, INTEGER, 8),
    BASIC(MPI_INT8_T, int8_t, INTEGER, 1),
    BASIC(MPI_UINT8_T, uint8_t, INTEGER, 1),
    BASIC(MPI_INT16_T, int16_t, INTEGER, 2),
    BASIC(MPI_UINT16_T, uint16_t, INTEGER, 2),
    BASIC(MPI_INT32_T, int32_t, INTEGER, 4),
    BASIC(MPI_UINT32_T, uint32_t, INTEGER, 4),
    BASIC(MPI_INT64_T, int64_t, INTEGER, 8),
    BASIC(MPI_UINT64_T, uint64_t, INTEGER, 8),
    BASIC(MPI_AINT, MPI_Aint, INTEGER, 8),
    BASIC(MPI_COUNT, MPI_Count, INTEGER, 8),
    BASIC(MPI_OFFSET, MPI_Offset, INTEGER, 8),
    BASIC(MPI_FLOAT, float, FLOATING, 4),
    BASIC(MPI_DOUBLE, double, FLOATING, 8),
    BASIC(MPI_LONG_DOUBLE, long double, FLOATING, 16),
    BASIC(MPI_C_COMPLEX, float _Complex, COMPLEX, 8),
    BASIC(MPI_C_DOUBLE_COMPLEX, double _Complex, COMPLEX, 16),
    BASIC(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, 32),
    BASIC(MPI_CXX_FLOAT_COMPLEX, float _Complex, COMPLEX, 8),
    BASIC(MPI_CXX_DOUBLE_COMPLEX, double _Complex, COMPLEX, 16),
    BASIC(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, 32),
    BASIC(MPI_C_BOOL, uint8_t, LOGICAL, 1),
    BASIC(MPI_CXX_BOOL, uint8_t, LOGICAL, 1),
    BASIC(MPI_WCHAR, wchar_t, NONE, 2),
    BASIC(MPI_BYTE, uint8_t, BYTE, 1),
    BASIC(MPI_PACKED, uint8_t, NONE, 1),
    BASIC(MPI_CHARACTER, char, NONE, 1),
    BASIC(MPI_LOGICAL, int, LOGICAL, 4),
    BASIC(MPI_INTEGER, int, INTEGER, 4),
    BASIC(MPI_REAL, float, FLOATING, 4),
    BASIC(MPI_DOUBLE_PRECISION, double, FLOATING, 8),
    BASIC(MPI_COMPLEX, float _Complex, COMPLEX, 8),
    BASIC(MPI_DOUBLE_COMPLEX, double _Complex, COMPLEX, 16),
    BASIC(MPI_INTEGER1, int8_t, INTEGER, 1),
    BASIC(MPI_INTEGER2, int16_t, INTEGER, 2),
    BASIC(MPI_INTEGER4, int32_t, INTEGER, 4),
    BASIC(MPI_INTEGER8, int64_t, INTEGER, 8),
    BASIC(MPI_LOGICAL1, int8_t, LOGICAL, 1),
    BASIC(MPI_LOGICAL2, int16_t, LOGICAL, 2),
    BASIC(MPI_LOGICAL4, int32_t, LOGICAL, 4),
    BASIC(MPI_LOGICAL8, int64_t, LOGICAL, 8),
    BASIC(MPI_REAL4, float, FLOATING, 4),
    BASIC(MPI_REAL8, double, FLOATING, 8),
    BASIC(MPI_COMPLEX8, float _Complex, COMPLEX, 8),
    BASIC(MPI_COMPLEX16, double _Complex, COMPLEX, 16),
    /* gfortran has no half precision, so these are only moved. */
    BASIC(MPI_REAL2, uint16_t, NONE, 2),
    {MPI_COMPLEX4, "MPI_COMPLEX4", 4, 2, SCALAR_NONE, FAMILY_NONE, 4},
    {MPIX_C_FLOAT16, "MPIX_C_FLOAT16", 2, 2, SCALAR_NONE, FAMILY_FLOATING, 2},
    {MPIX_BFLOAT16, "MPIX_BFLOAT16", 2, 2, SCALAR_NONE, FAMILY_FLOATING, 2},
    WIDE(MPI_INTEGER16, 16, INTEGER),
    WIDE(MPI_LOGICAL16, 16, LOGICAL),
    WIDE(MPI_REAL16, 16, FLOATING),
    WIDE(MPI_COMPLEX32, 32, COMPLEX),
};

#define PAIR(handle, value, index)    \
    {                                 \
        handle, #handle, value, index \
    }

/* A value and an index, laid out as a C struct. */
static const struct pair_type {
    MPI_Datatype handle;
    const char *name;
    MPI_Datatype value, index;
} pairs[] = {
    PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT),
    PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT),
    PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT),
    PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT),
    PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT),
    PAIR(MPI_2INT, MPI_INT, MPI_INT),
    PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER),
    PAIR(MPI_2REAL, MPI_REAL, MPI_REAL),
    PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION),
};

static struct datatype *name_datatype(MPI_Datatype handle, const char *name, enum family family)
{
    struct datatype *type = predefined_datatype(handle);
    type->object.handle = handle;
    type->name = name;
    type->family = family;
    type->unit = type;
    type->is_committed = true;
    type->recipe.combiner = MPI_COMBINER_NAMED;
    return type;
}

static void define_basic(const struct basic *basic)
{
    struct datatype *type = name_datatype(basic->handle, basic->name, basic->family);
    type->size = basic->size;
    type->bounds = type->true_bounds = (struct bounds){0, basic->size};
    type->is_dense = true;
    type->elements = 1;
    type->alignment = basic->alignment;
    type->scalar = basic->scalar;
    type->external_size = basic->external_size;
}

static void define_pair(const struct pair_type *pair, struct type_block blocks[2])
{
    struct datatype *type = predefined_datatype(pair->handle);
    struct datatype *value = predefined_datatype(pair->value);
    MPI_Aint half = (MPI_Aint)(value->size > sizeof(int) ? value->size : sizeof(int));
    blocks[0] = (struct type_block){.count = 1, .type = value};
    blocks[1] = (struct type_block){half, 1, .type = predefined_datatype(pair->index)};
    *type = (struct datatype){.blocks = blocks, .block_count = 2, .repeats = 1};
    datatype_measure(type);
    type->bounds.extent = 2 * half;
    name_datatype(pair->handle, pair->name, FAMILY_PAIR)->scalar = value->scalar;
}

/* It is an empty struct, until create_struct sees it among its blocks. */
static void define_marker(MPI_Datatype handle, const char *name)
{
    struct datatype *type = predefined_datatype(handle);
    *type = (struct datatype){0};
    datatype_measure(type);
    name_datatype(handle, name, FAMILY_NONE)->unit = NULL;
}

void define_predefined_datatypes(void)
{
    static struct type_block pair_blocks[COUNT_OF(pairs)][2];
    for (size_t index = 0; index < COUNT_OF(basics); index++)
        define_basic(&basics[index]);
    for (size_t index = 0; index < COUNT_OF(pairs); index++)
        define_pair(&pairs[index], pair_blocks[index]);
    define_marker(MPI_LB, "MPI_LB");
    define_marker(MPI_UB, "MPI_UB");
}

ROUTINE(MPI_Type_get_value_index, MPI_Datatype value_type, MPI_Datatype index_type,
        MPI_Datatype *pair_type)
{
    struct entry *entry = ENTER();
    datatype_of(entry, value_type);
    datatype_of(entry, index_type);
    if (!require_pointer(entry, pair_type, "result"))
        return entry->error;
    *pair_type = MPI_DATATYPE_NULL;
    for (size_t index = 0; index < COUNT_OF(pairs); index++)
        if (pairs[index].value == value_type && pairs[index].index == index_type)
            *pair_type = pairs[index].handle;
    return MPI_SUCCESS;
}
