/* The routines that ask about datatypes, and about addresses. */
#include "mpi/attributes.h"
#include "mpi/communicators/comm.h"
#include "mpi/datatypes/datatype.h"

ROUTINE(MPI_Type_size, MPI_Datatype datatype, MPI_Count *size)
{
    struct entry *entry = ENTER();
    return give_count(entry, size, (MPI_Count)datatype_of(entry, datatype)->size);
}

ROUTINE(MPI_Type_size_x, MPI_Datatype datatype, MPI_Count *size)
{
    struct entry *entry = ENTER();
    return give_count(entry, size, (MPI_Count)datatype_of(entry, datatype)->size);
}

static int give_bounds(struct entry *entry, struct bounds bounds, MPI_Aint *lower, MPI_Aint *extent)
{
    give_address(entry, lower, bounds.lower);
    return give_address(entry, extent, bounds.extent);
}

ROUTINE(MPI_Type_get_extent, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->bounds, lb, extent);
}

ROUTINE(MPI_Type_get_extent_x, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->bounds, lb, extent);
}

ROUTINE(MPI_Type_get_true_extent, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->true_bounds, lb, extent);
}

ROUTINE(MPI_Type_get_true_extent_x, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->true_bounds, lb, extent);
}

/* For the forms that have no room for large counts. */
static const struct datatype *small_datatype_of(struct entry *entry, MPI_Datatype handle)
{
    const struct datatype *type = datatype_of(entry, handle);
    if (type->recipe.is_large)
        reject(entry, MPI_ERR_TYPE, "the datatype was made with large counts, so it needs %s_c",
               entry->call.routine);
    return type;
}

ROUTINE(MPI_Type_get_envelope, MPI_Datatype datatype, int *num_integers, int *num_addresses,
        int *num_datatypes, int *combiner)
{
    struct entry *entry = ENTER();
    const struct recipe *recipe = &small_datatype_of(entry, datatype)->recipe;
    give_int(entry, num_integers, int_or_undefined(recipe->integer_count));
    give_int(entry, num_addresses, int_or_undefined(recipe->address_count));
    give_int(entry, num_datatypes, int_or_undefined(recipe->type_count));
    return give_int(entry, combiner, recipe->combiner);
}

ROUTINE(MPI_Type_get_envelope_c, MPI_Datatype datatype, MPI_Count *num_integers,
        MPI_Count *num_addresses, MPI_Count *num_large_counts, MPI_Count *num_datatypes,
        int *combiner)
{
    struct entry *entry = ENTER();
    const struct recipe *recipe = &datatype_of(entry, datatype)->recipe;
    give_count(entry, num_integers, recipe->integer_count);
    give_count(entry, num_addresses, recipe->address_count);
    give_count(entry, num_large_counts, recipe->large_count_count);
    give_count(entry, num_datatypes, recipe->type_count);
    return give_int(entry, combiner, recipe->combiner);
}

/* The program's arrays for a recipe's arguments, and their lengths. */
struct contents {
    MPI_Count max_integers, max_addresses, max_large_counts, max_datatypes;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large_counts;
    MPI_Datatype *datatypes;
};

static int give_contents(struct entry *entry, const struct datatype *type, struct contents room)
{
    const struct recipe *recipe = &type->recipe;
    if (recipe->combiner == MPI_COMBINER_NAMED)
        return reject(entry, MPI_ERR_TYPE, "%s is predefined, and has no contents", type->name);
    if (room.max_integers < recipe->integer_count || room.max_addresses < recipe->address_count ||
        room.max_large_counts < recipe->large_count_count ||
        room.max_datatypes < recipe->type_count)
        return reject(entry, MPI_ERR_ARG, "an array is shorter than MPI_Type_get_envelope asks");
    if (!require_array(entry, room.integers, recipe->integer_count, "integers") ||
        !require_array(entry, room.addresses, recipe->address_count, "addresses") ||
        !require_array(entry, room.large_counts, recipe->large_count_count, "large counts") ||
        !require_array(entry, room.datatypes, recipe->type_count, "datatypes"))
        return entry->error;
    for (MPI_Count index = 0; index < recipe->integer_count; index++)
        room.integers[index] = recipe->integers[index];
    for (MPI_Count index = 0; index < recipe->address_count; index++)
        room.addresses[index] = recipe->addresses[index];
    for (MPI_Count index = 0; index < recipe->large_count_count; index++)
        room.large_counts[index] = recipe->large_counts[index];
    for (MPI_Count index = 0; index < recipe->type_count; index++) {
        struct object *ingredient = &recipe->types[index]->object;
        if (ingredient->references && !ingredient->handed_out)
            ingredient->made_by = entry->call;
        room.datatypes[index] = object_hand_out(ingredient);
    }
    return MPI_SUCCESS;
}

ROUTINE(MPI_Type_get_contents, MPI_Datatype datatype, int max_integers, int max_addresses,
        int max_datatypes, int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[])
{
    struct entry *entry = ENTER();
    return give_contents(entry, small_datatype_of(entry, datatype),
                         (struct contents){max_integers, max_addresses, 0, max_datatypes, integers,
                                           addresses, NULL, datatypes});
}

ROUTINE(MPI_Type_get_contents_c, MPI_Datatype datatype, MPI_Count max_integers,
        MPI_Count max_addresses, MPI_Count max_large_counts, MPI_Count max_datatypes,
        int integers[], MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    struct entry *entry = ENTER();
    return give_contents(entry, datatype_of(entry, datatype),
                         (struct contents){max_integers, max_addresses, max_large_counts,
                                           max_datatypes, integers, addresses, large_counts,
                                           datatypes});
}

ROUTINE(MPI_Type_set_name, MPI_Datatype datatype, const char *name)
{
    struct entry *entry = ENTER();
    char trimmed[MPI_MAX_OBJECT_NAME];
    datatype_of(entry, datatype);
    if (take_name(entry, trimmed, name) == MPI_SUCCESS)
        annotate_name(entry->pe, datatype, trimmed);
    return entry->error;
}

ROUTINE(MPI_Type_get_name, MPI_Datatype datatype, char *name, int *resultlen)
{
    struct entry *entry = ENTER();
    if (datatype == MPI_DATATYPE_NULL)
        return give_text(entry, name, resultlen, MPI_MAX_OBJECT_NAME, "MPI_DATATYPE_NULL");
    const struct datatype *type = datatype_of(entry, datatype);
    const char *given = annotated_name(entry->pe, datatype);
    if (!given)
        given = type->recipe.combiner == MPI_COMBINER_NAMED ? type->name : "";
    return give_text(entry, name, resultlen, MPI_MAX_OBJECT_NAME, given);
}

ROUTINE(MPI_Get_address, const void *location, MPI_Aint *address)
{
    return give_address(&(struct entry){.call = this_call}, address, (MPI_Aint)location);
}

ROUTINE_RETURNING(MPI_Aint, MPI_Aint_add, MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

ROUTINE_RETURNING(MPI_Aint, MPI_Aint_diff, MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}

ROUTINE(MPI_Address, const void *location, MPI_Aint *address)
{
    return give_address(&(struct entry){.call = this_call}, address, (MPI_Aint)location);
}

ROUTINE(MPI_Type_extent, MPI_Datatype datatype, MPI_Aint *extent)
{
    struct entry *entry = ENTER();
    return give_address(entry, extent, datatype_of(entry, datatype)->bounds.extent);
}

ROUTINE(MPI_Type_lb, MPI_Datatype datatype, MPI_Aint *lb)
{
    struct entry *entry = ENTER();
    return give_address(entry, lb, datatype_of(entry, datatype)->bounds.lower);
}

ROUTINE(MPI_Type_ub, MPI_Datatype datatype, MPI_Aint *ub)
{
    struct entry *entry = ENTER();
    struct bounds bounds = datatype_of(entry, datatype)->bounds;
    return give_address(entry, ub, bounds.lower + bounds.extent);
}
