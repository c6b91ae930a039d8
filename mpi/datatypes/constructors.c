/* The constructors of derived datatypes, bar those for arrays. */
#include "core/memory.h"
#include "mpi/attributes.h"
#include "mpi/datatypes/datatype.h"

static struct datatype *repeat_block(struct entry *entry, MPI_Count count, MPI_Count length,
                                     MPI_Aint stride, struct datatype *old)
{
    require_count(entry, count);
    require_count(entry, length);
    struct type_block block = {.count = (size_t)length, .type = old};
    struct datatype *type = datatype_of_one_block(entry, block, (size_t)count, stride);
    recipe_add_type(type, old);
    return type;
}

ROUTINE(MPI_Type_contiguous, MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct entry *entry = ENTER();
    struct datatype *type = repeat_block(entry, 1, count, 0, datatype_of(entry, oldtype));
    recipe_add_counts(type, wide_numbers(&count), 1);
    return give_datatype(entry, newtype, type, MPI_COMBINER_CONTIGUOUS);
}

ROUTINE(MPI_Type_vector, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
        MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct entry *entry = ENTER();
    struct datatype *old = datatype_of(entry, oldtype);
    struct datatype *type =
        repeat_block(entry, count, blocklength, extents(entry, old, stride), old);
    recipe_add_counts(type, wide_numbers((MPI_Count[]){count, blocklength, stride}), 3);
    return give_datatype(entry, newtype, type, MPI_COMBINER_VECTOR);
}

static int create_hvector(struct entry *entry, MPI_Count count, MPI_Count blocklength,
                          MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *type =
        repeat_block(entry, count, blocklength, stride, datatype_of(entry, oldtype));
    recipe_add_counts(type, wide_numbers((MPI_Count[]){count, blocklength}), 2);
    recipe_add_addresses(type, &stride, 1);
    return give_datatype(entry, newtype, type, MPI_COMBINER_HVECTOR);
}

ROUTINE(MPI_Type_create_hvector, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
        MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return create_hvector(ENTER(), count, blocklength, stride, oldtype, newtype);
}

ROUTINE(MPI_Type_hvector, MPI_Count count, MPI_Count blocklength, MPI_Aint stride,
        MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return create_hvector(ENTER(), count, blocklength, stride, oldtype, newtype);
}

ROUTINE(MPI_Type_create_resized, MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
        MPI_Datatype *newtype)
{
    struct entry *entry = ENTER();
    struct datatype *type = repeat_block(entry, 1, 1, 0, datatype_of(entry, oldtype));
    datatype_resize(type, (struct bounds){lb, extent});
    recipe_add_addresses(type, (MPI_Aint[]){lb, extent}, 2);
    return give_datatype(entry, newtype, type, MPI_COMBINER_RESIZED);
}

ROUTINE(MPI_Type_dup, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct entry *entry = ENTER();
    struct datatype *old = datatype_of(entry, oldtype);
    struct datatype *type = repeat_block(entry, 1, 1, 0, old);
    type->is_committed = old->is_committed;
    if (require_pointer(entry, newtype, "new datatype")) {
        /* The delete callbacks that undo a failed copy are given the new handle. */
        if (!attributes_copy_all(entry, oldtype, object_hand_out(type)))
            *newtype = MPI_DATATYPE_NULL;
        object_take_back(type);
    }
    return give_datatype(entry, newtype, type, MPI_COMBINER_DUP);
}

/* The arguments of the five constructors that list their blocks. */
struct listing {
    int combiner;
    MPI_Count count;
    struct numbers lengths;
    bool has_one_length;
    struct numbers indices; /* displacements in extents, if not in bytes */
    const MPI_Aint *displacements;
    const MPI_Datatype *types;
    bool has_one_type;
};

static struct type_block listed_block(struct entry *entry, const struct listing *listing,
                                      MPI_Count index)
{
    MPI_Count length = number_at(listing->lengths, listing->has_one_length ? 0 : index);
    struct datatype *type = datatype_of(entry, listing->types[listing->has_one_type ? 0 : index]);
    require_count(entry, length);
    return (struct type_block){listing->indices.values
                                   ? extents(entry, type, number_at(listing->indices, index))
                                   : listing->displacements[index],
                               (size_t)length, .type = type};
}

/* A struct ends where a C compiler would begin the next one. */
static void pad_to_alignment(struct datatype *type)
{
    MPI_Aint alignment = (MPI_Aint)type->alignment, excess = type->bounds.extent % alignment;
    if (!type->is_resized && excess)
        type->bounds.extent += alignment - excess;
}

/* The lowest MPI_LB and the highest MPI_UB count, wherever the data lies. */
static void apply_markers(struct datatype *type, const struct listing *listing)
{
    MPI_Aint lower = type->bounds.lower, upper = lower + type->bounds.extent;
    bool has_lower = false, has_upper = false;
    for (MPI_Count index = 0; index < listing->count; index++) {
        MPI_Aint place = listing->displacements[index];
        MPI_Datatype marker = number_at(listing->lengths, index) ? listing->types[index] : NULL;
        if (marker == MPI_LB && (!has_lower || place < lower))
            lower = place;
        if (marker == MPI_UB && (!has_upper || place > upper))
            upper = place;
        has_lower |= marker == MPI_LB;
        has_upper |= marker == MPI_UB;
    }
    if (!has_lower && !has_upper)
        return;
    type->bounds = (struct bounds){lower, (MPI_Aint)((uintptr_t)upper - (uintptr_t)lower)};
    if (!has_upper)
        pad_to_alignment(type);
    datatype_resize(type, type->bounds);
}

static int create_listed(struct entry *entry, struct listing listing, MPI_Datatype *result)
{
    MPI_Count count = listing.count;
    const void *places = listing.indices.values ? listing.indices.values : listing.displacements;
    if (!require_count(entry, count) ||
        !require_array(entry, listing.lengths.values, count, "block lengths") ||
        !require_array(entry, places, count, "displacements") ||
        !require_array(entry, listing.types, count, "datatypes"))
        return entry->error;

    struct type_block *blocks = allocate((size_t)count, sizeof *blocks);
    for (MPI_Count index = 0; index < count; index++)
        blocks[index] = listed_block(entry, &listing, index);
    struct datatype *type = datatype_new(entry, blocks, (size_t)count, 1, 0);
    if (listing.combiner == MPI_COMBINER_STRUCT) {
        apply_markers(type, &listing);
        pad_to_alignment(type);
    }

    recipe_add_counts(type, wide_numbers(&count), 1);
    recipe_add_counts(type, listing.lengths, listing.has_one_length ? 1 : count);
    if (listing.indices.values)
        recipe_add_counts(type, listing.indices, count);
    else
        recipe_add_addresses(type, listing.displacements, count);
    for (MPI_Count index = 0; index < (listing.has_one_type ? 1 : count); index++)
        recipe_add_type(type, datatype_of(entry, listing.types[index]));
    return give_datatype(entry, result, type, listing.combiner);
}

ROUTINE(MPI_Type_indexed, MPI_Count count, struct numbers blocklengths,
        struct numbers displacements, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct listing listing = {MPI_COMBINER_INDEXED, count,
                              blocklengths,         .indices = displacements,
                              .types = &oldtype,    .has_one_type = true};
    return create_listed(ENTER(), listing, newtype);
}

static int create_hindexed(struct entry *entry, MPI_Count count, struct numbers blocklengths,
                           const MPI_Aint displacements[], MPI_Datatype oldtype,
                           MPI_Datatype *newtype)
{
    struct listing listing = {MPI_COMBINER_HINDEXED, count,
                              blocklengths,          .displacements = displacements,
                              .types = &oldtype,     .has_one_type = true};
    return create_listed(entry, listing, newtype);
}

ROUTINE(MPI_Type_create_hindexed, MPI_Count count, struct numbers blocklengths,
        const MPI_Count displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return create_hindexed(ENTER(), count, blocklengths, displacements, oldtype, newtype);
}

ROUTINE(MPI_Type_hindexed, MPI_Count count, struct numbers blocklengths,
        const MPI_Aint displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return create_hindexed(ENTER(), count, blocklengths, displacements, oldtype, newtype);
}

ROUTINE(MPI_Type_create_indexed_block, MPI_Count count, MPI_Count blocklength,
        struct numbers displacements, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct listing listing = {MPI_COMBINER_INDEXED_BLOCK, count,
                              wide_numbers(&blocklength), .has_one_length = true,
                              .indices = displacements,   .types = &oldtype,
                              .has_one_type = true};
    return create_listed(ENTER(), listing, newtype);
}

ROUTINE(MPI_Type_create_hindexed_block, MPI_Count count, MPI_Count blocklength,
        const MPI_Count displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct listing listing = {MPI_COMBINER_HINDEXED_BLOCK,
                              count,
                              wide_numbers(&blocklength),
                              .has_one_length = true,
                              .displacements = displacements,
                              .types = &oldtype,
                              .has_one_type = true};
    return create_listed(ENTER(), listing, newtype);
}

static int create_struct(struct entry *entry, MPI_Count count, struct numbers blocklengths,
                         const MPI_Aint displacements[], const MPI_Datatype types[],
                         MPI_Datatype *newtype)
{
    struct listing listing = {MPI_COMBINER_STRUCT, count, blocklengths,
                              .displacements = displacements, .types = types};
    return create_listed(entry, listing, newtype);
}

ROUTINE(MPI_Type_create_struct, MPI_Count count, struct numbers blocklengths,
        const MPI_Count displacements[], const MPI_Datatype types[], MPI_Datatype *newtype)
{
    return create_struct(ENTER(), count, blocklengths, displacements, types, newtype);
}

ROUTINE(MPI_Type_struct, MPI_Count count, struct numbers blocklengths,
        const MPI_Aint displacements[], const MPI_Datatype types[], MPI_Datatype *newtype)
{
    return create_struct(ENTER(), count, blocklengths, displacements, types, newtype);
}
