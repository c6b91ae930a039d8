#include "mpi/datatypes/signature.h"

#include "core/findings/finding.h"
#include "core/job/job.h"
#include "mpi/datatypes/cursor.h"

#include <sys/param.h>

MPI_Count elements_in(const struct datatype *type, size_t bytes)
{
    if (!bytes || !type->size)
        return bytes ? -1 : 0;
    size_t elements = 0;
    while (!has_one_basic_type(type)) {
        size_t repeat_size = type->size / type->repeats;
        elements += bytes / repeat_size * (type->elements / type->repeats);
        const struct type_block *last = block_at(type, bytes % repeat_size);
        for (const struct type_block *block = type->blocks; block < last; block++)
            elements += block->count * block->type->elements;
        bytes = bytes % repeat_size - last->offset;
        if (!bytes)
            return (MPI_Count)elements;
        type = last->type;
    }
    return bytes % type->unit->size ? -1 : (MPI_Count)(elements + bytes / type->unit->size);
}

size_t bytes_in(const struct datatype *type, size_t elements)
{
    if (!type->size)
        return 0;
    size_t bytes = 0;
    while (elements && !has_one_basic_type(type)) {
        size_t per_repeat = type->elements / type->repeats;
        bytes += elements / per_repeat * (type->size / type->repeats);
        const struct type_block *block = type->blocks;
        for (elements %= per_repeat; elements >= block->count * block->type->elements; block++)
            elements -= block->count * block->type->elements;
        bytes += block->offset;
        type = block->type;
    }
    return elements ? bytes + elements * type->unit->size : bytes;
}

static void report_mismatch(struct typed_site sender, const char *sent, struct typed_site receiver,
                            const char *expected, size_t offset)
{
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "data sent as %s is received as %s", sent, expected);
    finding_site_noted(finding, receiver.pe, receiver.call, "%s receives %s", receiver.call.routine,
                       expected);
    finding_site_noted(finding, sender.pe, sender.call, "%s sends %s", sender.call.routine, sent);
    if (offset)
        finding_detail(finding, "they first differ at element %lld",
                       (long long)elements_in(sender.type, offset));
    finding_help(finding, "MPI converts no types: use the same basic types, in the same order, on "
                          "both sides");
    finding_report(finding);
}

/* A script seldom names a type: mpi4py picks one of C's names for an array's, such as long for
 * int64, and unsigned char for bytes. */
static MPI_Datatype as_in_script(MPI_Datatype handle)
{
    static const MPI_Datatype names[][2] = {
        {MPI_BYTE, MPI_UINT8_T},
        {MPI_UNSIGNED_CHAR, MPI_UINT8_T},
        {MPI_SIGNED_CHAR, MPI_INT8_T},
        {MPI_SHORT, MPI_INT16_T},
        {MPI_UNSIGNED_SHORT, MPI_UINT16_T},
        {MPI_INT, MPI_INT32_T},
        {MPI_UNSIGNED, MPI_UINT32_T},
        {MPI_LONG, MPI_INT64_T},
        {MPI_LONG_LONG, MPI_INT64_T},
        {MPI_UNSIGNED_LONG, MPI_UINT64_T},
        {MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T},
    };
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (handle == names[index][0])
            return names[index][1];
    return handle;
}

bool are_one_type(const struct datatype *one, const struct datatype *other)
{
    static const MPI_Datatype synonyms[][2] = {
        {MPI_INTEGER, MPI_INTEGER4}, {MPI_LOGICAL, MPI_LOGICAL4},
        {MPI_REAL, MPI_REAL4},       {MPI_DOUBLE_PRECISION, MPI_REAL8},
        {MPI_COMPLEX, MPI_COMPLEX8}, {MPI_DOUBLE_COMPLEX, MPI_COMPLEX16},
    };
    for (size_t index = 0; one != other && index < COUNT_OF(synonyms); index++)
        for (int side = 0; side < 2; side++)
            if (one->object.handle == synonyms[index][side] &&
                other->object.handle == synonyms[index][!side])
                return true;
    return one == other || (job.pes[0].python &&
                            as_in_script(one->object.handle) == as_in_script(other->object.handle));
}

void compare_signatures(struct typed_site sender, struct typed_site receiver, size_t bytes)
{
    const struct datatype *packed = predefined_datatype(MPI_PACKED);
    /* What agrees over both types' lengths together agrees for ever (Fine and Wilf). */
    if (bytes > sender.type->size + receiver.type->size)
        bytes = sender.type->size + receiver.type->size;
    if (!bytes)
        return;
    struct type_cursor sending, receiving;
    cursor_open(&sending, LEAF_UNIFORM, sender.type, NULL, 0);
    cursor_open(&receiving, LEAF_UNIFORM, receiver.type, NULL, 0);
    size_t offset = 0;
    while (offset < bytes) {
        size_t sent = cursor_bytes_ahead(&sending), expected = cursor_bytes_ahead(&receiving);
        if (!are_one_type(sending.type->unit, receiving.type->unit) || sending.type->unit == packed)
            break;
        size_t step = MIN(sent, expected);
        sending.offset += step;
        receiving.offset += step;
        offset += step;
    }
    const struct datatype *sent = sending.type->unit, *expected = receiving.type->unit;
    cursor_close(&sending);
    cursor_close(&receiving);
    if (offset < bytes && sent != packed && expected != packed)
        report_mismatch(sender, sent->name, receiver, expected->name, offset);
}
