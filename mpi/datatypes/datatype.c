#include "mpi/datatypes/datatype.h"

#include "core/memory.h"
#include "mpi/attributes.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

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

/* One of a type that is only one block is that block. So a chain of duplicates or resized types
 * adds nothing to the time for each element. */
static struct type_block unwrapped(struct type_block block)
{
    if (block.count != 1 || block.type->repeats != 1 || block.type->block_count != 1)
        return block;
    struct type_block inner = *block.type->blocks;
    bool overflows =
        __builtin_add_overflow(inner.displacement, block.displacement, &inner.displacement);
    return overflows ? block : inner;
}

/* Also drops the blocks that hold no data. */
static bool measure_data(struct datatype *type)
{
    size_t kept = 0;
    wide size = 0;
    for (size_t index = 0; index < type->block_count && size <= PTRDIFF_MAX; index++) {
        struct type_block block = unwrapped(type->blocks[index]);
        if (!block.count || !block.type->size)
            continue;
        block.offset = (size_t)size;
        type->blocks[kept++] = block;
        type->is_dense = type->is_dense && is_contiguous(block.type, block.count) &&
                         first_byte(&block) == first_byte(type->blocks) + size;
        type->unit = kept == 1 || type->unit == block.type->unit ? block.type->unit : NULL;
        type->elements += block.count * block.type->elements * type->repeats;
        type->external_size += block.count * block.type->external_size * type->repeats;
        if (block.type->depth >= type->depth)
            type->depth = block.type->depth + 1;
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

static void release_part(struct datatype *part, struct datatype **dead)
{
    if (object_drop(part))
        LL_PREPEND2(*dead, part, next_dead);
}

static void release_parts(struct datatype *type, struct datatype **dead)
{
    for (size_t index = 0; index < type->block_count; index++)
        release_part(type->blocks[index].type, dead);
    for (MPI_Count index = 0; index < type->recipe.type_count; index++)
        release_part(type->recipe.types[index], dead);
    free(type->blocks);
    free(type->recipe.integers);
    free(type->recipe.addresses);
    free(type->recipe.large_counts);
    free(type->recipe.types);
}

/* The types that go with it wait in a list: recursion would overflow the stack on a deep one. */
static void dispose_datatype(void *object)
{
    struct datatype *dead = NULL;
    release_parts(object, &dead);
    while (dead) {
        struct datatype *type = dead;
        dead = type->next_dead;
        release_parts(type, &dead);
        free(type);
    }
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
    type->recipe.is_large = is_large_form(entry->call);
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

static void *append(void *array, MPI_Count *length, const void *items, MPI_Count count, size_t size)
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

void recipe_add_counts(struct datatype *type, struct numbers counts, MPI_Count count)
{
    struct recipe *recipe = &type->recipe;
    if (count <= 0)
        return;
    if (recipe->is_large) {
        recipe->large_counts = append(recipe->large_counts, &recipe->large_count_count,
                                      counts.values, count, sizeof(MPI_Count));
        return;
    }
    recipe->integers =
        reallocate(recipe->integers, (size_t)(recipe->integer_count + count), sizeof(int));
    for (MPI_Count index = 0; index < count; index++)
        recipe->integers[recipe->integer_count++] = (int)number_at(counts, index);
}

void recipe_add_addresses(struct datatype *type, const MPI_Aint *addresses, MPI_Count count)
{
    struct recipe *recipe = &type->recipe;
    recipe->is_in_bytes = true;
    if (recipe->is_large)
        recipe_add_counts(type, wide_numbers(addresses), count);
    else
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
    type->object.made_by = entry->call;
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
