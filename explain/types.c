/* Turns DWARF's types into struct c_type, each one once. */
#include "explain/reader.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

static struct known_type {
    const void *die;
    struct c_type type;
    UT_hash_handle hh;
} * known_types;

static const struct c_type unknown;

static const struct c_type *translate(Dwarf_Die *die);

static const struct c_type *translate_type_of(Dwarf_Die *die)
{
    Dwarf_Die type;
    return type_of(die, &type) ? translate(&type) : &unknown;
}

static void translate_base(Dwarf_Die *die, struct c_type *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    dwarf_formudata(dwarf_attr(die, DW_AT_encoding, &attribute), &encoding);
    if (encoding == DW_ATE_boolean) {
        type->kind = C_BOOL;
        type->name = is_fortran(die) ? type->name : "bool";
    } else if (encoding == DW_ATE_float) {
        type->kind = C_FLOATING;
    } else if (encoding == DW_ATE_complex_float) {
        struct c_type half = {C_FLOATING, type->size / 2, .name = type->name};
        type->element = keep(&half, sizeof half);
        type->kind = type->element ? C_ARRAY : C_OPAQUE;
    } else if (type->size == 1) {
        type->kind = C_CHARACTER;
    } else if (type->size <= sizeof(long)) {
        /* No datatype is wider, so a wider integer has to travel in parts. */
        type->kind = encoding == DW_ATE_signed     ? C_SIGNED
                     : encoding == DW_ATE_unsigned ? C_UNSIGNED
                                                   : C_OPAQUE;
    }
}

/* Bit fields and virtual bases are left out, and so count as padding. */
static void translate_members(Dwarf_Die *die, struct c_type *type)
{
    struct c_member *members = NULL;
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute attribute;
        Dwarf_Word offset;
        if (dwarf_hasattr(&child, DW_AT_bit_size) ||
            dwarf_formudata(dwarf_attr(&child, DW_AT_data_member_location, &attribute), &offset))
            continue;
        struct c_member *grown = reallocarray(members, type->member_count + 1, sizeof *members);
        if (!grown)
            break;
        members = grown;
        members[type->member_count++] = (struct c_member){offset, translate_type_of(&child)};
    }
    type->members = keep_allocated(members);
    type->kind = C_STRUCT;
}

static const struct c_type *translate(Dwarf_Die *die)
{
    struct known_type *known;
    HASH_FIND_PTR(known_types, &die->addr, known);
    if (known)
        return &known->type;
    if (!(known = calloc(1, sizeof *known)))
        return &unknown;
    known->die = die->addr;
    HASH_ADD_PTR(known_types, die, known);

    struct c_type *type = &known->type;
    const char *name = dwarf_diename(die);
    type->size = size_of_type(die);
    type->name = name ? name : "an unnamed type";
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        translate_base(die, type);
        break;
    case DW_TAG_enumeration_type:
        type->kind = type->size > 1 ? C_ENUM : C_OPAQUE; /* std::byte is one */
        break;
    case DW_TAG_pointer_type:
        *type = (struct c_type){C_POINTER, sizeof(void *), .name = "a pointer"};
        break;
    case DW_TAG_array_type:
        type->element = translate_type_of(die);
        /* A vector of the processor's is used for elements of any type. */
        if (type->element->size && type->element->kind != C_CHARACTER &&
            !dwarf_hasattr(die, DW_AT_GNU_vector))
            type->kind = C_ARRAY;
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        translate_members(die, type);
        break;
    default:
        break;
    }
    return type;
}

/* Following every pointer would read all the program's types. */
const struct c_type *c_type_of(const struct variable *variable)
{
    Dwarf_Die die = *(const Dwarf_Die *)variable->type;
    const struct c_type *type = translate(&die);
    struct c_type whole = *type;
    if (type->kind == C_POINTER)
        whole.element = translate_type_of(&die);
    else if (type->kind == C_ARRAY && !variable->size)
        whole.size = PTRDIFF_MAX; /* its length varies */
    else
        return type;
    const struct c_type *kept = keep(&whole, sizeof whole);
    return kept ? kept : type;
}
