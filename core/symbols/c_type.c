#include "core/symbols/c_type.h"

#include <stdbool.h>
#include <stdint.h>

/* NULL in padding, and where members overlap, as base classes may. */
static const struct c_member *member_at(const struct c_type *type, size_t byte)
{
    const struct c_member *found = NULL;
    for (size_t index = 0; index < type->member_count; index++) {
        const struct c_member *member = &type->members[index];
        bool is_empty = member->type->kind == C_STRUCT && !member->type->member_count;
        if (is_empty || byte - member->offset >= member->type->size)
            continue;
        if (found)
            return NULL;
        found = member;
    }
    return found;
}

struct c_run c_type_run_at(const struct c_type *type, size_t byte)
{
    if (byte >= type->size)
        return (struct c_run){.length = SIZE_MAX};
    size_t length = type->size - byte;
    while (type->kind == C_ARRAY || type->kind == C_STRUCT) {
        if (type->kind == C_ARRAY) {
            type = type->element;
            byte %= type->size;
            continue;
        }
        const struct c_member *member = member_at(type, byte);
        if (!member)
            return (struct c_run){.length = 1};
        type = member->type;
        byte -= member->offset;
        length = type->size - byte;
    }
    return (struct c_run){type->kind == C_OPAQUE ? NULL : type, byte, length};
}
