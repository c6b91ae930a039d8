/* Packing: in the machine's own form, and in external32, which is big-endian with fixed sizes. */
#include "mpi/datatypes/pack.h"

#include "mpi/communicators/comm.h"
#include "mpi/datatypes/buffer_rules.h"

#include <limits.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "external32 is made by reversing bytes");

/* Moves the position past so many bytes of the packed buffer, and returns where they begin. */
static char *advance(struct entry *entry, const void *buffer, MPI_Aint size, MPI_Aint *position,
                     size_t bytes)
{
    if (!require_pointer(entry, position, "position"))
        return NULL;
    if (*position < 0 || size < 0)
        reject(entry, MPI_ERR_ARG, "the position or the size is negative");
    else if (*position > size || bytes > (size_t)(size - *position))
        reject(entry, MPI_ERR_TRUNCATE, "%zu bytes at position %td overrun a buffer of %td", bytes,
               *position, size);
    else if (!buffer && bytes)
        reject(entry, MPI_ERR_BUFFER, "the packed buffer is a null pointer");
    if (entry->error)
        return NULL;
    *position += (MPI_Aint)bytes;
    return displaced(buffer, *position - (MPI_Aint)bytes);
}

static void check_buffers(const struct entry *entry, enum pack_direction direction,
                          const struct data *data, struct data packed)
{
    bool packs = direction == PACKING;
    check_local_data(entry, "input buffer", packs ? *data : packed, false);
    check_local_data(entry, "output buffer", packs ? packed : *data, true);
}

static int pack_natively(struct entry *entry, enum pack_direction direction, struct data data,
                         const void *buffer, MPI_Count size, MPI_Count *position)
{
    char *bytes = advance(entry, buffer, size, position, data_size(&data));
    check_buffers(entry, direction, &data, packed_data(bytes, data_size(&data)));
    if (bytes && direction == PACKING)
        data_pack(bytes, &data, 0, data_size(&data));
    else if (bytes)
        data_unpack(&data, bytes, 0, data_size(&data));
    return entry->error;
}

ROUTINE(MPI_Pack, const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
        MPI_Count outsize, MPI_Count *position, MPI_Comm comm)
{
    struct entry *entry = ENTER();
    comm_of(entry, comm);
    return pack_natively(entry, PACKING, data_of(entry, inbuf, incount, datatype), outbuf, outsize,
                         position);
}

ROUTINE(MPI_Unpack, const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
        MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm)
{
    struct entry *entry = ENTER();
    comm_of(entry, comm);
    return pack_natively(entry, UNPACKING, data_of(entry, outbuf, outcount, datatype), inbuf,
                         insize, position);
}

ROUTINE(MPI_Pack_size, MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size)
{
    struct entry *entry = ENTER();
    comm_of(entry, comm);
    require_count(entry, incount);
    MPI_Count bytes;
    bool overflows = __builtin_mul_overflow(datatype_of(entry, datatype)->size, incount, &bytes);
    return give_count(entry, size, overflows ? MPI_UNDEFINED : bytes);
}

static void reverse_into(char *to, const char *from, size_t size)
{
    for (size_t index = 0; index < size; index++)
        to[index] = from[size - 1 - index];
}

/* Converts one real number or integer. A long loses its upper half, as the standard has it. */
static void convert(enum pack_direction direction, const struct datatype *basic, char *native,
                    size_t native_size, char *external, size_t size)
{
    quadruple wide;
    long double extended = 0;
    bool is_extended =
        basic->scalar == SCALAR_LONG_DOUBLE || basic->scalar == SCALAR_COMPLEX_LONG_DOUBLE;
    if (is_extended && direction == PACKING) {
        memcpy(&extended, native, sizeof extended);
        wide = extended;
        reverse_into(external, (char *)&wide, size);
    } else if (is_extended) {
        reverse_into((char *)&wide, external, size);
        extended = (long double)wide;
        memcpy(native, &extended, sizeof extended);
    } else if (direction == PACKING) {
        reverse_into(external, native, size);
    } else {
        bool is_negative = basic->scalar == SCALAR_INT64 && (signed char)external[0] < 0;
        memset(native, is_negative ? UCHAR_MAX : 0, native_size);
        reverse_into(native, external, size);
    }
}

void convert_external32(enum pack_direction direction, const struct data *data, size_t size,
                        char *external)
{
    struct type_cursor cursor;
    cursor_open(&cursor, LEAF_BASIC, data->type, data->buffer, 0);
    for (size_t done = 0; done < size;) {
        cursor_bytes_ahead(&cursor);
        const struct datatype *basic = cursor.type;
        size_t parts = basic->family == FAMILY_COMPLEX ? 2 : 1, part_size = basic->size / parts;
        convert(direction, basic, displaced(cursor.base, (MPI_Aint)cursor.offset), part_size,
                external, basic->external_size / parts);
        external += basic->external_size / parts;
        cursor.offset += part_size;
        done += part_size;
    }
    cursor_close(&cursor);
}

static void require_external32(struct entry *entry, const char *representation)
{
    if (!representation || strcmp(representation, "external32") != 0)
        reject(entry, MPI_ERR_UNSUPPORTED_DATAREP, "the only representation is \"external32\"");
}

static int pack_externally(struct entry *entry, enum pack_direction direction, struct data data,
                           const void *buffer, MPI_Aint size, MPI_Aint *position)
{
    char *external = advance(entry, buffer, size, position, data.count * data.type->external_size);
    if (!external)
        return entry->error;
    check_buffers(entry, direction, &data,
                  packed_data(external, data.count * data.type->external_size));
    convert_external32(direction, &data, data_size(&data), external);
    return entry->error;
}

ROUTINE(MPI_Pack_external, const char datarep[], const void *inbuf, MPI_Count incount,
        MPI_Datatype datatype, void *outbuf, MPI_Count outsize, MPI_Count *position)
{
    struct entry *entry = ENTER();
    require_external32(entry, datarep);
    return pack_externally(entry, PACKING, data_of(entry, inbuf, incount, datatype), outbuf,
                           outsize, position);
}

ROUTINE(MPI_Unpack_external, const char datarep[], const void *inbuf, MPI_Count insize,
        MPI_Count *position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype)
{
    struct entry *entry = ENTER();
    require_external32(entry, datarep);
    return pack_externally(entry, UNPACKING, data_of(entry, outbuf, outcount, datatype), inbuf,
                           insize, position);
}

ROUTINE(MPI_Pack_external_size, const char datarep[], MPI_Count incount, MPI_Datatype datatype,
        MPI_Count *size)
{
    struct entry *entry = ENTER();
    require_external32(entry, datarep);
    require_count(entry, incount);
    MPI_Count bytes;
    bool overflows =
        __builtin_mul_overflow(datatype_of(entry, datatype)->external_size, incount, &bytes);
    return give_count(entry, size, overflows ? MPI_UNDEFINED : bytes);
}
