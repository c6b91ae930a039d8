#include "mpi/files/layout.h"

#include "core/memory.h"

#include <stdlib.h>

enum { MOST_NESTING = 256 };

/* Gives a constructor's arguments back, in the order in which they were added. */
struct recipe_reader {
    bool is_large;
    const int *integers;
    const MPI_Aint *addresses;
    const MPI_Count *large_counts;
};

static const int *next_integers(struct recipe_reader *reader, MPI_Count count)
{
    const int *first = reader->integers;
    reader->integers += count;
    return first;
}

static struct numbers next_counts(struct recipe_reader *reader, MPI_Count count)
{
    if (!reader->is_large)
        return int_numbers(next_integers(reader, count));
    reader->large_counts += count;
    return wide_numbers(reader->large_counts - count);
}

static MPI_Count next_count(struct recipe_reader *reader)
{
    return number_at(next_counts(reader, 1), 0);
}

/* They come last. */
static const MPI_Aint *addresses_of(const struct recipe_reader *reader)
{
    return reader->is_large ? reader->large_counts : reader->addresses;
}

static int build_subarray(struct call call, struct recipe_reader *reader, MPI_Datatype old,
                          MPI_Datatype *made)
{
    int ndims = *next_integers(reader, 1);
    struct numbers sizes = next_counts(reader, ndims), subsizes = next_counts(reader, ndims);
    struct numbers starts = next_counts(reader, ndims);
    return shmemu_MPI_Type_create_subarray(call, ndims, sizes, subsizes, starts, *reader->integers,
                                           old, made);
}

static int build_darray(struct call call, struct recipe_reader *reader, MPI_Datatype old,
                        MPI_Datatype *made)
{
    const int *head = next_integers(reader, 3);
    int ndims = head[2];
    struct numbers sizes = next_counts(reader, ndims);
    const int *distributions = next_integers(reader, ndims);
    const int *arguments = next_integers(reader, ndims), *grid = next_integers(reader, ndims);
    return shmemu_MPI_Type_create_darray(call, head[0], head[1], ndims, sizes, distributions,
                                         arguments, grid, *reader->integers, old, made);
}

static int build_counted(struct call call, int combiner, struct recipe_reader *reader,
                         const MPI_Datatype *old, MPI_Datatype *made)
{
    MPI_Count count = next_count(reader);
    if (combiner == MPI_COMBINER_CONTIGUOUS)
        return shmemu_MPI_Type_contiguous(call, count, *old, made);
    bool has_lengths = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_HINDEXED ||
                       combiner == MPI_COMBINER_STRUCT;
    struct numbers lengths = next_counts(reader, has_lengths ? count : 1);
    MPI_Count length = number_at(lengths, 0);
    const MPI_Aint *addresses = addresses_of(reader);
    switch (combiner) {
    case MPI_COMBINER_VECTOR:
        return shmemu_MPI_Type_vector(call, count, length, next_count(reader), *old, made);
    case MPI_COMBINER_HVECTOR:
        return shmemu_MPI_Type_create_hvector(call, count, length, *addresses, *old, made);
    case MPI_COMBINER_INDEXED:
        return shmemu_MPI_Type_indexed(call, count, lengths, next_counts(reader, count), *old,
                                       made);
    case MPI_COMBINER_HINDEXED:
        return shmemu_MPI_Type_create_hindexed(call, count, lengths, addresses, *old, made);
    case MPI_COMBINER_INDEXED_BLOCK:
        return shmemu_MPI_Type_create_indexed_block(call, count, length, next_counts(reader, count),
                                                    *old, made);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return shmemu_MPI_Type_create_hindexed_block(call, count, length, addresses, *old, made);
    default:
        return shmemu_MPI_Type_create_struct(call, count, lengths, addresses, old, made);
    }
}

static int build(struct call call, const struct recipe *recipe, const MPI_Datatype *old,
                 MPI_Datatype *made)
{
    struct recipe_reader reader = {recipe->is_large, recipe->integers, recipe->addresses,
                                   recipe->large_counts};
    const MPI_Aint *bounds = addresses_of(&reader);
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
        return shmemu_MPI_Type_contiguous(call, 1, *old, made);
    case MPI_COMBINER_RESIZED:
        return shmemu_MPI_Type_create_resized(call, *old, bounds[0], bounds[1], made);
    case MPI_COMBINER_SUBARRAY:
        return build_subarray(call, &reader, *old, made);
    case MPI_COMBINER_DARRAY:
        return build_darray(call, &reader, *old, made);
    default:
        return build_counted(call, recipe->combiner, &reader, old, made);
    }
}

/* A pair is its two members, with no padding. */
static struct datatype *layout_of_predefined(struct entry *entry,
                                             const struct representation *representation,
                                             struct datatype *type)
{
    struct data one = {NULL, 1, type};
    size_t size = represented_part(entry, representation, &one, PTRDIFF_MAX).bytes_in_file;
    struct type_block bytes = {.count = size, .type = predefined_datatype(MPI_BYTE)};
    return datatype_of_one_block(entry, bytes, 1, 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_NESTING bounds it */
static struct datatype *layout_at(struct entry *entry, const struct representation *representation,
                                  struct datatype *type, int nesting)
{
    const struct recipe *recipe = &type->recipe;
    if (nesting > MOST_NESTING)
        reject(entry, MPI_ERR_TYPE, "\"%s\" takes datatypes that are nested at most %d deep",
               representation->name, MOST_NESTING);
    if (entry->error || !type->size || is_like_memory(representation)) {
        object_retain(type);
        return type;
    }
    if (!recipe->type_count)
        return layout_of_predefined(entry, representation, type);

    size_t count = (size_t)recipe->type_count;
    struct datatype **parts = allocate(count, sizeof *parts);
    MPI_Datatype *handles = allocate(count, sizeof *handles), made = MPI_BYTE;
    for (size_t index = 0; index < count; index++) {
        bool is_repeat = index && recipe->types[index] == recipe->types[index - 1];
        parts[index] = is_repeat
                           ? parts[index - 1]
                           : layout_at(entry, representation, recipe->types[index], nesting + 1);
        handles[index] = object_hand_out(parts[index]);
        if (!is_repeat)
            object_release(parts[index]);
    }
    if (!entry->error)
        entry->error = build(entry->call, recipe, handles, &made);
    for (size_t index = 0; index < count; index++)
        object_take_back(parts[index]);
    free(handles);
    free(parts);
    struct datatype *layout = datatype_of(entry, made);
    object_retain(layout);
    object_take_back(layout);
    return layout;
}

struct datatype *layout_in_file(struct entry *entry, const struct representation *representation,
                                struct datatype *type)
{
    return layout_at(entry, representation, type, 0);
}
