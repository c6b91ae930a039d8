/* Datatypes. Every derived type has one shape: a list of blocks, repeated at a stride. A vector is
 * one block repeated, and a struct is many blocks once. A type's data, taken in order with no gaps,
 * is its packed form; offsets and sizes are in bytes of that form unless they say otherwise.
 *
 * A type never changes once it is committed, so any PE may read it during an operation. */
#pragma once

#include "core/scalar.h"
#include "mpi/object.h"

#include <float.h>

/* Fortran's REAL*16, and a long double in external32. */
#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
__extension__ typedef __float128 quadruple;
#endif

/* The standard's groups of predefined types, which decide the operations that apply. */
enum family {
    FAMILY_NONE = 0,
    FAMILY_INTEGER = 1,
    FAMILY_FLOATING = 2,
    FAMILY_COMPLEX = 4,
    FAMILY_LOGICAL = 8,
    FAMILY_BYTE = 16,
    FAMILY_PAIR = 32,
};

struct type_block {
    MPI_Aint displacement;
    size_t count;
    struct datatype *type;
    size_t offset; /* of its data within one repeat */
};

struct bounds {
    MPI_Aint lower, extent;
};

/* The constructor and its arguments, as MPI_Type_get_contents gives them back. */
struct recipe {
    int combiner;
    bool is_large;    /* from a large-count form, whose counts and addresses are all large counts */
    bool is_in_bytes; /* its displacements are */
    MPI_Count integer_count, address_count, large_count_count, type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large_counts;
    struct datatype **types;
};

struct datatype {
    struct object object;
    size_t size;
    struct bounds bounds, true_bounds;
    bool is_committed;
    bool is_dense;   /* its data lies in memory as it is packed, from the true lower bound on */
    bool is_resized; /* its bounds were set, and types built on it inherit them */
    _Atomic uint32_t count_judged; /* so many of it have been searched for overlaps */
    size_t elements, alignment, external_size;
    size_t depth;          /* of its blocks' nesting; 0 in a basic type */
    struct datatype *unit; /* the one predefined type that it is made of, or NULL */

    size_t repeats, block_count; /* a basic type has no blocks, and no block is empty */
    MPI_Aint stride;
    struct type_block *blocks;
    struct recipe recipe;
    struct datatype *next_dead; /* while it is being destroyed */

    /* Of a predefined type. */
    const char *name;
    enum scalar scalar;
    enum family family;
};

enum { FIRST_PREDEFINED_DATATYPE = 0x200, PREDEFINED_DATATYPE_SLOTS = 0xf0 };

/* By handle. A slot with no name is unused. */
extern struct datatype predefined_datatypes[PREDEFINED_DATATYPE_SLOTS];
void define_predefined_datatypes(void);

static inline struct datatype *predefined_datatype(MPI_Datatype handle)
{
    return &predefined_datatypes[(uintptr_t)handle - FIRST_PREDEFINED_DATATYPE];
}

static inline bool is_predefined_datatype(MPI_Datatype handle)
{
    return (uintptr_t)handle - FIRST_PREDEFINED_DATATYPE < PREDEFINED_DATATYPE_SLOTS &&
           predefined_datatype(handle)->name;
}

static inline struct datatype *datatype_of(struct entry *entry, MPI_Datatype handle)
{
    if (is_predefined_datatype(handle))
        return predefined_datatype(handle);
    struct datatype *type = object_of(entry, OBJECT_DATATYPE, handle);
    return type ? type : predefined_datatype(MPI_BYTE);
}

/* Whether so many of the type, one after another, are one run of bytes. */
static inline bool is_contiguous(const struct datatype *type, size_t count)
{
    return type->is_dense && (count <= 1 || type->bounds.extent == (MPI_Aint)type->size);
}

/* A buffer may be MPI_BOTTOM, a null pointer, on which C defines no arithmetic. */
static inline char *displaced(const void *buffer, MPI_Aint displacement)
{
    return (char *)((uintptr_t)buffer + (uintptr_t)displacement);
}

static inline bool has_one_basic_type(const struct datatype *type)
{
    return type->unit && !type->unit->block_count;
}

/* Works out all else from a type's blocks, repeats and stride. False if it is too large. */
bool datatype_measure(struct datatype *type);

/* A new derived type, with one reference and no live handle. It takes over the blocks, which are
 * from allocate. One too large for the address space is an error. */
struct datatype *datatype_new(struct entry *entry, struct type_block *blocks, size_t block_count,
                              size_t repeats, MPI_Aint stride);
struct datatype *datatype_of_one_block(struct entry *entry, struct type_block block, size_t repeats,
                                       MPI_Aint stride);
void datatype_resize(struct datatype *type, struct bounds bounds);

/* So many extents of a type, in bytes; an overflow is an error. */
MPI_Aint extents(struct entry *entry, const struct datatype *type, MPI_Aint count);

/* Each appends to the arguments in a type's recipe. */
void recipe_add_integers(struct datatype *type, const int *integers, int count);
void recipe_add_counts(struct datatype *type, struct numbers counts, MPI_Count count);
void recipe_add_addresses(struct datatype *type, const MPI_Aint *addresses, MPI_Count count);
void recipe_add_type(struct datatype *type, struct datatype *ingredient);

/* Turns the type's one reference into the program's, or releases it if the entry has failed. */
int give_datatype(struct entry *entry, MPI_Datatype *result, struct datatype *type, int combiner);

/* The block that holds this offset within one repeat. */
const struct type_block *block_at(const struct datatype *type, size_t offset);
