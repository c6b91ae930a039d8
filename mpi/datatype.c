/* The life of a derived datatype, its measurements, and the routines that ask about them. */
#include "mpi/datatype.h"

#include "core/memory.h"
#include "mpi/attributes.h"
#include "mpi/comm.h"

#include <stdlib.h>
#include <string.h>

/* Wide enough that sums of products of addresses can be checked afterwards. */
__extension__ typedef __int128 wide;

struct span {
    bool is_set;
    wide lower, upper;
};

/* Widens a span to hold `count` copies of the bounds, a stride apart. */
static void cover(struct span *span, wide lower, wide extent, size_t count, MPI_Aint stride)
{
    wide reach = (wide)(count - 1) * stride;
    wide upper = lower + extent + (reach > 0 ? reach : 0);
    lower += reach < 0 ? reach : 0;
    if (!span->is_set || lower < span->lower)
        span->lower = lower;
    if (!span->is_set || upper > span->upper)
        span->upper = upper;
    span->is_set = true;
}

/* Sets the bounds to those of all repeats of the span, and tells whether they fit. */
static bool settle(struct bounds *bounds, const struct datatype *type, struct span once)
{
    struct span all = {0};
    if (once.is_set)
        cover(&all, once.lower, once.upper - once.lower, type->repeats, type->stride);
    *bounds = (struct bounds){(MPI_Aint)all.lower, (MPI_Aint)(all.upper - all.lower)};
    return bounds->lower == all.lower && bounds->extent == all.upper - all.lower;
}

static bool measure_bounds(struct datatype *type)
{
    struct span plain = {0}, resized = {0}, data = {0};
    for (size_t index = 0; index < type->block_count; index++) {
        const struct type_block *block = &type->blocks[index];
        const struct datatype *inner = block->type;
        wide start = block->displacement;
        if (!block->count || (!inner->size && !inner->is_resized))
            continue;
        cover(inner->is_resized ? &resized : &plain, start + inner->bounds.lower,
              inner->bounds.extent, block->count, inner->bounds.extent);
        if (inner->size)
            cover(&data, start + inner->true_bounds.lower, inner->true_bounds.extent, block->count,
                  inner->bounds.extent);
    }
    type->is_resized = resized.is_set;
    return settle(&type->bounds, type, resized.is_set ? resized : plain) &&
           settle(&type->true_bounds, type, data);
}

static MPI_Aint first_byte(const struct type_block *block)
{
    return block->displacement + block->type->true_bounds.lower;
}

/* Also drops the blocks that hold no data. */
static bool measure_data(struct datatype *type)
{
    size_t kept = 0;
    wide size = 0;
    for (size_t index = 0; index < type->block_count && size <= PTRDIFF_MAX; index++) {
        struct type_block block = type->blocks[index];
        if (!block.count || !block.type->size)
            continue;
        block.offset = (size_t)size;
        type->blocks[kept++] = block;
        type->is_dense = type->is_dense && is_contiguous(block.type, block.count) &&
                         first_byte(&block) == first_byte(type->blocks) + size;
        type->unit = kept == 1 || type->unit == block.type->unit ? block.type->unit : NULL;
        type->elements += block.count * block.type->elements * type->repeats;
        if (block.type->alignment > type->alignment)
            type->alignment = block.type->alignment;
        size += (wide)block.count * (wide)block.type->size;
    }
    type->block_count = kept;
    type->is_dense = type->is_dense && (type->repeats <= 1 || !size || type->stride == size);
    type->size = (size_t)size * type->repeats;
    return size <= PTRDIFF_MAX && size * (wide)type->repeats <= PTRDIFF_MAX;
}

bool datatype_measure(struct datatype *type)
{
    type->is_dense = true;
    type->alignment = 1;
    if (!type->repeats)
        type->block_count = 0;
    return measure_bounds(type) && measure_data(type);
}

static void dispose_datatype(void *object)
{
    struct datatype *type = object;
    for (size_t index = 0; index < type->block_count; index++)
        object_release(type->blocks[index].type);
    for (int index = 0; index < type->recipe.type_count; index++)
        object_release(type->recipe.types[index]);
    free(type->blocks);
    free(type->recipe.integers);
    free(type->recipe.addresses);
    free(type->recipe.types);
}

struct datatype *datatype_new(struct entry *entry, struct type_block *blocks, size_t block_count,
                              size_t repeats, MPI_Aint stride)
{
    struct datatype *type = object_new(OBJECT_DATATYPE, sizeof *type, dispose_datatype);
    type->object.handed_out = 0;
    type->blocks = blocks;
    type->block_count = entry->error ? 0 : block_count;
    type->repeats = repeats;
    type->stride = stride;
    bool fits = datatype_measure(type);
    for (size_t index = 0; index < type->block_count; index++)
        object_retain(blocks[index].type);
    if (!fits)
        reject(entry, MPI_ERR_ARG, "the datatype would be larger than the address space");
    return type;
}

struct datatype *datatype_of_one_block(struct entry *entry, struct type_block block, size_t repeats,
                                       MPI_Aint stride)
{
    struct type_block *blocks = allocate(1, sizeof *blocks);
    *blocks = block;
    return datatype_new(entry, blocks, 1, repeats, stride);
}

void datatype_resize(struct datatype *type, struct bounds bounds)
{
    type->bounds = bounds;
    type->is_resized = true;
}

MPI_Aint extents(struct entry *entry, const struct datatype *type, MPI_Aint count)
{
    MPI_Aint bytes;
    if (!__builtin_mul_overflow(type->bounds.extent, count, &bytes))
        return bytes;
    reject(entry, MPI_ERR_ARG, "the datatype would be larger than the address space");
    return 0;
}

static void *append(void *array, int *length, const void *items, int count, size_t size)
{
    if (count <= 0)
        return array;
    char *longer = reallocate(array, (size_t)*length + (size_t)count, size);
    memcpy(longer + (size_t)*length * size, items, (size_t)count * size);
    *length += count;
    return longer;
}

void recipe_add_integers(struct datatype *type, const int *integers, int count)
{
    struct recipe *recipe = &type->recipe;
    recipe->integers =
        append(recipe->integers, &recipe->integer_count, integers, count, sizeof(int));
}

void recipe_add_addresses(struct datatype *type, const MPI_Aint *addresses, int count)
{
    struct recipe *recipe = &type->recipe;
    recipe->addresses =
        append(recipe->addresses, &recipe->address_count, addresses, count, sizeof(MPI_Aint));
}

void recipe_add_type(struct datatype *type, struct datatype *ingredient)
{
    struct recipe *recipe = &type->recipe;
    object_retain(ingredient);
    recipe->types = append(recipe->types, &recipe->type_count, &ingredient, 1, sizeof ingredient);
}

int give_datatype(struct entry *entry, MPI_Datatype *result, struct datatype *type, int combiner)
{
    type->recipe.combiner = combiner;
    if (require_pointer(entry, result, "new datatype"))
        *result = object_hand_out(type);
    object_release(type);
    return entry->error;
}

const struct type_block *block_at(const struct datatype *type, size_t offset)
{
    size_t low = 0, high = type->block_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (type->blocks[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return &type->blocks[low];
}

ROUTINE(MPI_Type_commit, MPI_Datatype *datatype)
{
    struct entry *entry = ENTER();
    if (!require_pointer(entry, datatype, "datatype"))
        return entry->error;
    struct datatype *type = datatype_of(entry, *datatype);
    if (!type->is_committed)
        type->is_committed = true;
    return entry->error;
}

ROUTINE(MPI_Type_free, MPI_Datatype *datatype)
{
    struct entry *entry = ENTER();
    if (!require_pointer(entry, datatype, "datatype"))
        return entry->error;
    struct datatype *type = datatype_of(entry, *datatype);
    if (type->name)
        return reject(entry, MPI_ERR_TYPE, "%s is predefined, and cannot be freed", type->name);
    if (type->object.handed_out == 1 && !attributes_delete_all(entry, *datatype))
        return entry->error;
    object_take_back(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

ROUTINE(MPI_Type_size, MPI_Datatype datatype, int *size)
{
    struct entry *entry = ENTER();
    return give_clipped(entry, size, (MPI_Count)datatype_of(entry, datatype)->size);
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

ROUTINE(MPI_Type_get_extent, MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->bounds, lb, extent);
}

ROUTINE(MPI_Type_get_extent_x, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->bounds, lb, extent);
}

ROUTINE(MPI_Type_get_true_extent, MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->true_bounds, lb, extent);
}

ROUTINE(MPI_Type_get_true_extent_x, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct entry *entry = ENTER();
    return give_bounds(entry, datatype_of(entry, datatype)->true_bounds, lb, extent);
}

ROUTINE(MPI_Type_get_envelope, MPI_Datatype datatype, int *num_integers, int *num_addresses,
        int *num_datatypes, int *combiner)
{
    struct entry *entry = ENTER();
    const struct recipe *recipe = &datatype_of(entry, datatype)->recipe;
    give_int(entry, num_integers, recipe->integer_count);
    give_int(entry, num_addresses, recipe->address_count);
    give_int(entry, num_datatypes, recipe->type_count);
    return give_int(entry, combiner, recipe->combiner);
}

ROUTINE(MPI_Type_get_contents, MPI_Datatype datatype, int max_integers, int max_addresses,
        int max_datatypes, int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[])
{
    struct entry *entry = ENTER();
    const struct datatype *type = datatype_of(entry, datatype);
    const struct recipe *recipe = &type->recipe;
    if (type->name)
        return reject(entry, MPI_ERR_TYPE, "%s is predefined, and has no contents", type->name);
    if (max_integers < recipe->integer_count || max_addresses < recipe->address_count ||
        max_datatypes < recipe->type_count)
        return reject(entry, MPI_ERR_ARG, "an array is shorter than MPI_Type_get_envelope asks");
    if (!require_array(entry, addresses, recipe->address_count, "addresses") ||
        !require_array(entry, datatypes, recipe->type_count, "datatypes"))
        return entry->error;
    for (int index = 0; index < recipe->address_count; index++)
        addresses[index] = recipe->addresses[index];
    for (int index = 0; index < recipe->type_count; index++)
        datatypes[index] = object_hand_out(recipe->types[index]);
    return give_ints(entry, integers, max_integers, recipe->integers, recipe->integer_count);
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
    const struct datatype *type = datatype_of(entry, datatype);
    const char *given = annotated_name(entry->pe, datatype);
    if (!given)
        given = type->name ? type->name : "";
    return give_text(entry, name, resultlen, MPI_MAX_OBJECT_NAME, given);
}

ROUTINE(MPI_Type_match_size, int typeclass, int size, MPI_Datatype *datatype)
{
    static const struct {
        int class;
        MPI_Datatype types[4];
    } choices[] = {
        {MPI_TYPECLASS_INTEGER, {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T}},
        {MPI_TYPECLASS_REAL, {MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE}},
        {MPI_TYPECLASS_COMPLEX,
         {MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX}},
    };
    struct entry *entry = ENTER();
    if (!require_pointer(entry, datatype, "result"))
        return entry->error;
    for (size_t row = 0; row < COUNT_OF(choices); row++)
        for (size_t column = 0; column < COUNT_OF(choices->types); column++) {
            MPI_Datatype type = choices[row].types[column];
            if (choices[row].class == typeclass && type &&
                predefined_datatype(type)->size == (size_t)size) {
                *datatype = type;
                return MPI_SUCCESS;
            }
        }
    return reject(entry, MPI_ERR_ARG, "no datatype of that class has %d bytes", size);
}

ROUTINE(MPI_Get_address, const void *location, MPI_Aint *address)
{
    return give_address(&(struct entry){.call = THIS_CALL}, address, (MPI_Aint)location);
}

ROUTINE_RETURNING(MPI_Aint, MPI_Aint_add, MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

ROUTINE_RETURNING(MPI_Aint, MPI_Aint_diff, MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
